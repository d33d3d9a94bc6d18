"""The default head: a linear part on the lexicon, plus similarities to stored landmarks."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from intentd.arrays import Floats, State, aligned
from intentd.lexicon import Lexicon, Projection
from intentd.text import Words

# Keeps a text that the topics barely cover from being stretched to look like one that they do.
TOPIC_SLACK = 0.1
# OpenBLAS copies a large matrix for every product, which for a few texts takes longer than the
# arithmetic. It reads a block of this many landmarks in place.
BLOCK = 64
# With more texts than this, a block's product is large enough to be copied again.
TEXTS_AT_ONCE = 40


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
        """From [width, landmarks] and [landmarks, intents]. The filling has no weight."""
        count, filling = -(-len(weights) // BLOCK), (0, -len(weights) % BLOCK)
        columns = np.pad(landmarks, ((0, 0), filling)).reshape(len(landmarks), count, BLOCK)
        rows = np.pad(weights, (filling, (0, 0))).reshape(count, BLOCK, weights.shape[1])
        return cls(lexical, aligned(columns.swapaxes(0, 1)), aligned(rows))

    def scores(self, texts: Sequence[Words], vectors: Floats | None) -> Floats:
        intents = self.weights.shape[2]
        projected = self.lexical(texts)
        if vectors is None:
            vectors = topic_vectors(projected[:, intents:])
        scores = projected[:, :intents].copy()
        for start in range(0, len(texts), TEXTS_AT_ONCE):
            rows = slice(start, start + TEXTS_AT_ONCE)
            likeness = vectors[rows] @ self.landmarks
            scores[rows] += np.add.reduce(np.exp(likeness, out=likeness) @ self.weights, axis=0)
        return scores

    def state(self) -> State:
        return {
            "lexical": self.lexical.state(),
            "landmarks": np.concatenate(self.landmarks, axis=1),
            "weights": np.concatenate(self.weights),
        }

    @classmethod
    def from_state(cls, state: State, lexicon: Lexicon) -> Self:
        lexical = Projection.from_state(state["lexical"], lexicon)
        return cls.in_blocks(lexical, state["landmarks"], state["weights"])
