"""Part the user's examples into those to learn from and those to score."""

from dataclasses import dataclass

import numpy as np

from intentd.arrays import Ints
from training.algorithms.folds import deal
from training.examples import Example
from training.rows import Rows


@dataclass(frozen=True)
class Split:
    train: list[Example]
    test: list[Example]
    groups: Ints
    """For each test row, a number that it shares with its near-duplicates."""


def split(rows: Rows, folds: int) -> list[Split]:
    """Stratified folds with near-duplicates on one side, leaving out folds with nothing to score.

    The only example of an intent is always learned from, and never scored.
    """
    own = len(rows.examples)
    groups = rows.groups[:own]
    labels = np.unique(rows.own_targets, axis=0, return_inverse=True)[1].ravel()
    dealt = deal(groups, labels, folds)
    dealt[np.isin(groups, groups[~rows.testable()[:own]])] = -1
    splits = [
        Split(
            [rows.examples[row] for row in np.flatnonzero(dealt != fold)],
            [rows.examples[row] for row in np.flatnonzero(dealt == fold)],
            groups[dealt == fold],
        )
        for fold in np.unique(dealt[dealt >= 0])
    ]
    return [one for one in splits if any(example.intents for example in one.train)]
