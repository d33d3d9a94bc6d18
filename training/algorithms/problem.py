"""What every algorithm is given, and what it gives back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from intentd.arrays import Flags, Floats, Ints
from intentd.heads import Head
from intentd.lexicon import Lexicon
from intentd.text import Words


@dataclass(frozen=True)
class Problem:
    """Training rows as features."""

    lexicon: Lexicon
    words: Sequence[Words]
    lexical: sparse.csr_array
    """[rows, terms]"""
    views: Sequence[Floats | None]
    """For each stage, its [rows, width] vectors from the encoder, or None without an encoder."""
    targets: Flags
    """[rows, intents]"""
    groups: Ints
    """Rows that share a number are held out together."""

    def select(self, rows: Ints) -> "Problem":
        return replace(
            self,
            words=[self.words[row] for row in rows],
            lexical=self.lexical[rows],
            views=[None if view is None else view[rows] for view in self.views],
            targets=self.targets[rows],
            groups=self.groups[rows],
        )

    def labels(self) -> Ints:
        """One number for each distinct set of intents."""
        packed = np.packbits(self.targets, axis=1)
        numbers: dict[bytes, int] = {}
        return np.array([numbers.setdefault(row.tobytes(), len(numbers)) for row in packed])


@dataclass(frozen=True)
class Fit:
    """One stage."""

    head: Head
    """Trained on every row."""
    held_out: Floats
    """[held rows, intents], each from a head that did not see that row's group."""


Algorithm = Callable[[Problem, Ints], list[Fit]]
"""Fits one stage for each view, and scores the given rows (whole groups) out of sample."""
