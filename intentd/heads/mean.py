"""A weighted mean of other heads."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from intentd.arrays import Floats, State
from intentd.heads.base import Head
from intentd.lexicon import Lexicon
from intentd.text import Words


@dataclass(frozen=True)
class MeanHead:
    kind: ClassVar[str] = "mean"

    members: Sequence[Head]
    weights: Floats

    def scores(self, texts: Sequence[Words], vectors: Floats | None) -> Floats:
        scores = [member.scores(texts, vectors) for member in self.members]
        return np.tensordot(self.weights, scores, axes=1)

    def state(self) -> State:
        members = [{"kind": member.kind, "head": member.state()} for member in self.members]
        return {"members": members, "weights": self.weights}

    @classmethod
    def from_state(cls, state: State, lexicon: Lexicon) -> Self:
        from intentd.heads import HEADS  # That table lists this class too.

        members = [HEADS[one["kind"]].from_state(one["head"], lexicon) for one in state["members"]]
        return cls(members, state["weights"])
