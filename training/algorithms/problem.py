"""What every algorithm is given, and what it gives back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from intentd.arrays import Flags, Floats, Ints
from intentd.heads import Head
from intentd.lexicon import Lexicon
from intentd.text import Words

BLANK_ROWS = 20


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

    def table(self, view: Floats | None) -> tuple[sparse.csr_array, Flags]:
        """Features (the terms, then a view's vectors) and targets, as a library takes them.

        Blank rows with no intent follow the real ones. An unfamiliar text has a vector near zero,
        so they teach that it matches nothing.
        """
        joined = self.lexical
        if view is not None:
            joined = sparse.hstack([joined, sparse.csr_array(view)], "csr")
        joined.sort_indices()
        starts = np.pad(joined.indptr, (0, BLANK_ROWS), mode="edge")
        shape = len(starts) - 1, joined.shape[1]
        features = sparse.csr_array((joined.data, joined.indices, starts), shape=shape)
        return features, np.pad(self.targets, ((0, BLANK_ROWS), (0, 0)))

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


def with_none(targets: Flags) -> Flags:
    """[rows, intents + 1]: the last column marks the rows that have no intent."""
    return np.column_stack([targets, ~targets.any(axis=1)])
