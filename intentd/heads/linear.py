"""A linear classifier per intent, on the lexical and the encoder's features."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

from intentd.arrays import Floats, State
from intentd.heads.links import LINKS
from intentd.lexicon import Lexicon, Projection
from intentd.text import Words


@dataclass(frozen=True)
class LinearHead:
    kind: ClassVar[str] = "linear"

    lexical: Projection
    dense: Floats
    """[width, outputs]"""
    bias: Floats
    link: str
    """One of `LINKS`."""

    def scores(self, texts: Sequence[Words], vectors: Floats | None) -> Floats:
        margins = self.lexical(texts) + self.bias
        if vectors is not None:
            margins += vectors @ self.dense
        return LINKS[self.link](margins)

    def state(self) -> State:
        return {
            "lexical": self.lexical.state(),
            "dense": self.dense,
            "bias": self.bias,
            "link": self.link,
        }

    @classmethod
    def from_state(cls, state: State, lexicon: Lexicon) -> Self:
        lexical = Projection.from_state(state["lexical"], lexicon)
        return cls(lexical, state["dense"], state["bias"], state["link"])
