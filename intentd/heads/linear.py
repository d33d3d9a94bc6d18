"""A linear classifier per intent, on the lexical and the encoder's features."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from intentd.arrays import Floats, State
from intentd.lexicon import Lexicon, Projection
from intentd.text import Words


@dataclass(frozen=True)
class LinearHead:
    kind: ClassVar[str] = "linear"

    lexical: Projection
    dense: Floats
    """[width, intents]"""
    bias: Floats

    def scores(self, texts: Sequence[Words], vectors: Floats | None) -> Floats:
        margins = self.lexical(texts) + self.bias
        if vectors is not None:
            margins += vectors @ self.dense
        scores: Floats = 0.5 + 0.5 * np.tanh(margins / 2)
        return scores

    def state(self) -> State:
        return {"lexical": self.lexical.state(), "dense": self.dense, "bias": self.bias}

    @classmethod
    def from_state(cls, state: State, lexicon: Lexicon) -> Self:
        return cls(Projection.from_state(state["lexical"], lexicon), state["dense"], state["bias"])
