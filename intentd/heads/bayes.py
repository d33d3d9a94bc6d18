"""Naive Bayes: each intent's log-odds against the rest, from the features that are above zero."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from intentd.arrays import Floats
from intentd.heads.links import LINKS
from intentd.heads.sparse import SparseHead
from intentd.text import Words


@dataclass(frozen=True)
class BayesHead(SparseHead):
    kind: ClassVar[str] = "bayes"

    binary: bool
    """Whether a feature counts once, whatever its value."""
    weights: Floats
    """[terms + width, intents]"""
    bias: Floats
    link: str
    """One of `LINKS`."""

    def scores(self, texts: Sequence[Words], vectors: Floats | None) -> Floats:
        margins = np.empty((len(texts), len(self.bias)), dtype=np.float32)
        for row, (columns, values) in enumerate(self.vectors(texts, vectors)):
            counts = values > 0 if self.binary else np.maximum(values, 0)
            margins[row] = counts @ self.weights[columns]
        return LINKS[self.link](margins + self.bias)
