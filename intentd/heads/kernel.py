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
# OpenBLAS copies a large matrix for every product, which for a few texts takes longer than the
# arithmetic. It reads the blocks of a product this small in place.
BLOCK, TEXTS_AT_ONCE = 64, 40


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
    """[blocks, width, BLOCK], already multiplied by the kernel's sharpness."""
    weights: Floats
    """[blocks, BLOCK, intents]"""

    @classmethod
    def in_blocks(cls, lexical: Projection, landmarks: Floats, weights: Floats) -> Self:
        """From [landmarks, width] and [landmarks, intents]. The filling has no weight."""
        filling = (0, -len(landmarks) % BLOCK), (0, 0)
        landmarks, weights = (
            np.pad(rows, filling).reshape(-1, BLOCK, rows.shape[1]) for rows in (landmarks, weights)
        )
        return cls(lexical, landmarks.swapaxes(1, 2).copy(), weights.copy())

    def scores(self, texts: Sequence[Words], vectors: Floats | None) -> Floats:
        intents = self.weights.shape[2]
        projected = self.lexical(texts)
        if vectors is None:
            vectors = topic_vectors(projected[:, intents:])
        scores = projected[:, :intents].copy()
        for start in range(0, len(texts), TEXTS_AT_ONCE):
            rows = slice(start, start + TEXTS_AT_ONCE)
            likeness = vectors[rows] @ self.landmarks
            scores[rows] += np.add.reduce(np.exp(likeness, out=likeness) @ self.weights)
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
