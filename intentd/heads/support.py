"""Support vector machines with a radial kernel, which share one set of support vectors."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from intentd.arrays import Floats, Ints
from intentd.heads.sparse import SparseHead
from intentd.text import Words


@dataclass(frozen=True)
class SupportHead(SparseHead):
    kind: ClassVar[str] = "support"

    starts: Ints
    """Each term's run in `owners` and `values`: the support vectors as sparse columns."""
    owners: Ints
    values: Floats
    dense: Floats
    """[width, support vectors]"""
    squared_lengths: Floats
    gamma: float
    weights: Floats
    """[support vectors, intents]"""
    bias: Floats

    def scores(self, texts: Sequence[Words], vectors: Floats | None) -> Floats:
        scores = np.empty((len(texts), len(self.bias)), dtype=np.float32)
        for row, (columns, values) in enumerate(self.vectors(texts, None)):
            distances = self.squared_lengths + values @ values - 2 * self.products(columns, values)
            if vectors is not None:
                distances += vectors[row] @ vectors[row] - 2 * (vectors[row] @ self.dense)
            scores[row] = np.exp(-self.gamma * distances, dtype=np.float32) @ self.weights
        return scores + self.bias

    def products(self, columns: Ints, values: Floats) -> Floats:
        """A sparse vector's dot product with each support vector."""
        starts = self.starts[columns]
        counts = self.starts[columns + 1] - starts
        places = np.arange(counts.sum()) + np.repeat(starts - counts.cumsum() + counts, counts)
        terms = self.values.take(places) * np.repeat(values, counts)
        return np.bincount(self.owners.take(places), terms, len(self.weights)).astype(np.float32)
