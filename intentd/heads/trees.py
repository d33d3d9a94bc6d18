"""The same number of decision trees for each intent, whose score is the mean of their leaves."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from intentd.arrays import Floats, Ints
from intentd.heads.sparse import SparseHead
from intentd.text import Words

LEAF = -1


@dataclass(frozen=True)
class TreesHead(SparseHead):
    """All trees' nodes are numbered together, and a node's left child comes right after it."""

    kind: ClassVar[str] = "trees"

    width: int
    roots: Ints
    """[intents, trees]"""
    columns: Ints
    """The column that each node tests, or `LEAF`."""
    numbers: Floats
    """A leaf's score. For another node, the highest value that goes left."""
    rights: Ints

    def scores(self, texts: Sequence[Words], vectors: Floats | None) -> Floats:
        scores = np.empty((len(texts), len(self.roots)), dtype=np.float32)
        features = np.zeros(self.width, dtype=np.float32)
        for row, (columns, values) in enumerate(self.vectors(texts, vectors)):
            features[columns] = values
            scores[row] = self.numbers[self.leaves(features)].mean(axis=1)
            features[columns] = 0
        return scores

    def leaves(self, features: Floats) -> Ints:
        """[intents, trees]. Every tree takes each step at once."""
        reached = self.roots.flatten()
        moving = np.flatnonzero(self.columns[reached] != LEAF)
        while len(moving):
            nodes = reached.take(moving)
            left = features.take(self.columns.take(nodes)) <= self.numbers.take(nodes)
            reached[moving] = nodes = np.where(left, nodes + 1, self.rights.take(nodes))
            moving = moving[self.columns.take(nodes) != LEAF]
        return reached.reshape(self.roots.shape)
