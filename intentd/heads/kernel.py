"""The default head: a linear part on the lexicon, plus similarities to stored landmarks."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from intentd.arrays import Floats, State
from intentd.lexicon import Lexicon, Projection
from intentd.text import Words

# Keeps a text that the topics barely cover from being stretched to look like one that they do.
TOPIC_SLACK = 0.1


def topic_vectors(projected: Floats) -> Floats:
    """What stands in for an embedding without an encoder: a text's main lexical directions."""
    squared = np.add.reduce(projected * projected, axis=1, keepdims=True)
    vectors: Floats = projected / np.sqrt(squared + TOPIC_SLACK)
    return vectors


@dataclass(frozen=True)
class KernelHead:
    kind: ClassVar[str] = "kernel"

    lexical: Projection
    """One output per intent. Without an encoder, the topics follow."""
    landmarks: Floats
    """[width, landmarks], already multiplied by the kernel's sharpness."""
    weights: Floats
    """[landmarks, intents]"""

    def scores(self, texts: Sequence[Words], vectors: Floats | None) -> Floats:
        intents = self.weights.shape[1]
        projected = self.lexical(texts)
        if vectors is None:
            vectors = topic_vectors(projected[:, intents:])
        scores: Floats = np.exp(vectors @ self.landmarks) @ self.weights
        scores += projected[:, :intents]
        return scores

    def state(self) -> State:
        return {
            "lexical": self.lexical.state(),
            "landmarks": self.landmarks,
            "weights": self.weights,
        }

    @classmethod
    def from_state(cls, state: State, lexicon: Lexicon) -> Self:
        lexical = Projection.from_state(state["lexical"], lexicon)
        return cls(lexical, state["landmarks"], state["weights"])
