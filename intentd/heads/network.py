"""A two-layer network: rectified hidden units, then a sigmoid per intent."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from intentd.arrays import Floats, State
from intentd.heads.linear import LinearHead
from intentd.heads.links import sigmoid
from intentd.lexicon import Lexicon
from intentd.text import Words


@dataclass(frozen=True)
class NetworkHead:
    kind: ClassVar[str] = "network"

    hidden: LinearHead
    weights: Floats
    """[hidden units, intents]"""
    bias: Floats

    def scores(self, texts: Sequence[Words], vectors: Floats | None) -> Floats:
        return sigmoid(np.maximum(self.hidden.scores(texts, vectors), 0) @ self.weights + self.bias)

    def state(self) -> State:
        return {"hidden": self.hidden.state(), "weights": self.weights, "bias": self.bias}

    @classmethod
    def from_state(cls, state: State, lexicon: Lexicon) -> Self:
        return cls(LinearHead.from_state(state["hidden"], lexicon), state["weights"], state["bias"])
