"""How much of a figure, or of a gap between two, is the luck of which rows were scored.

Near-duplicates are right or wrong together, so they are drawn together.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from intentd.arrays import Floats, Ints
from training.evaluation import Marks

LEVEL = 0.95
ROUNDS, DRAWS_AT_ONCE = 20, 100


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float

    @property
    def range(self) -> str:
        return f"{100 * self.low:.1f}-{100 * self.high:.1f}"


def totals(groups: Ints) -> sparse.csr_array:
    """[groups, rows], which adds up each group's rows."""
    members = np.unique(groups, return_inverse=True)[1]
    return sparse.csr_array((np.ones(len(members)), (members, np.arange(len(members)))))


def bootstrap(marks: Marks, groups: Ints) -> tuple[Estimate, Estimate]:
    """Accuracy and macro F1. Some row must be in scope."""
    add, predicted = totals(groups), marks.predicted
    right, in_scope = add @ marks.top_is_right, add @ marks.in_scope
    hits, wanted, given = (
        add @ sparse.csr_array(flags)
        for flags in (predicted & marks.targets, marks.targets, predicted)
    )

    def figures(weights: Floats) -> Floats:
        """[draws, 2], from how often each draw holds each group."""
        weights = weights[weights @ in_scope > 0]
        rows = weights @ wanted
        f1 = 2 * (weights @ hits) / np.maximum(rows + weights @ given, 1)
        accuracy = weights @ right / (weights @ in_scope)
        return np.column_stack([accuracy, f1.sum(axis=1) / (rows > 0).sum(axis=1)])

    count, draw = len(right), np.random.default_rng(0)
    even = np.full(count, 1 / count)
    drawn = np.vstack(
        [figures(draw.multinomial(count, even, DRAWS_AT_ONCE).astype(float)) for _ in range(ROUNDS)]
    )
    values = figures(np.ones((1, count)))[0]
    # Centred, since with few rows for each intent the draws' macro F1 runs low.
    ends = np.quantile(drawn - drawn.mean(axis=0), [(1 - LEVEL) / 2, (1 + LEVEL) / 2], axis=0)
    lows, highs = np.clip(values + ends, 0, 1)
    accuracy, macro_f1 = map(Estimate, values.tolist(), lows.tolist(), highs.tolist())
    return accuracy, macro_f1


def within_noise(best: Marks, others: Sequence[Marks], groups: Ints) -> list[bool]:
    """For each of `others`, whether chance could explain its gap in accuracy to `best`.

    A paired permutation test, with Holm's correction for making several of them.
    """
    add = totals(groups)
    chances = [
        chance_of(add @ (best.top_is_right.astype(float) - other.top_is_right)) for other in others
    ]
    noise = [True] * len(others)
    for rank, at in enumerate(np.argsort(chances, kind="stable")):
        if chances[at] > (1 - LEVEL) / (len(others) - rank):
            break
        noise[at] = False
    return noise


def chance_of(gaps: Floats) -> float:
    """How often the gaps would add up to as much, either way, if each had a random sign."""
    gaps, draw = gaps[gaps != 0], np.random.default_rng(0)
    sums = [draw.choice([-1, 1], (DRAWS_AT_ONCE, len(gaps))) @ gaps for _ in range(ROUNDS)]
    return float((1 + (np.abs(sums) >= abs(gaps.sum())).sum()) / (1 + np.size(sums)))
