"""Out-of-sample scores for algorithms that have no closed form for them."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from intentd.arrays import Floats, Ints
from intentd.heads import Head
from training.algorithms.problem import Fit, Problem

FOLDS = 5

P = TypeVar("P")
FitHead = Callable[[Problem, Floats | None, P], Head]
"""Fits one head, given the problem, one of its views, and the algorithm's parameters."""


def deal(groups: Ints, labels: Ints, folds: int) -> Ints:
    """A fold for each row. Groups stay whole, and each label is spread evenly."""
    _, first, members = np.unique(groups, return_index=True, return_inverse=True)
    shuffled = np.random.default_rng(0).permutation(len(first))
    dealt = np.empty(len(first), dtype=np.int64)
    dealt[np.lexsort((shuffled, labels[first]))] = np.arange(len(first)) % folds
    return dealt[members]


def fit_by_folds(fit_head: FitHead[P], problem: Problem, held: Ints, parameters: P) -> list[Fit]:
    """Each fold leaves out about a fifth of all rows, so a small sample takes few folds."""
    rows = np.arange(len(problem.words))
    count = max(1, round(FOLDS * len(held) / len(rows)))
    folds = deal(problem.groups[held], problem.labels()[held], count)
    scores = np.zeros((len(problem.views), len(held), problem.targets.shape[1]), dtype=np.float32)
    for fold in np.unique(folds):
        rest = problem.select(np.setdiff1d(rows, held[folds == fold]))
        test = problem.select(held[folds == fold])
        # With no example left there is nothing to learn, and the scores stay at zero.
        for stage, view in enumerate(rest.views if rest.targets.any() else []):
            head = fit_head(rest, view, parameters)
            scores[stage, folds == fold] = head.scores(test.words, test.views[stage])
    return [
        Fit(fit_head(problem, view, parameters), held_out)
        for view, held_out in zip(problem.views, scores, strict=True)
    ]
