"""The numbers behind the page's plots. Every coordinate is a share, from 0 to 1."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from training.evaluation import Marks
from training.uncertainty import Estimate

RELIABILITY_BINS = 10
THRESHOLDS = np.arange(1, 100) / 100


@dataclass(frozen=True)
class Bin:
    confidence: float
    hit_rate: float
    rows: int


@dataclass(frozen=True)
class Line:
    name: str
    points: list[tuple[float, float]]


@dataclass(frozen=True)
class Charts:
    reliability: list[Bin]
    lines: list[Line]
    threshold: float


def charts(marks: Marks, threshold: float) -> Charts:
    return Charts(reliability(marks), threshold_lines(marks), threshold)


def reliability(marks: Marks) -> list[Bin]:
    """In-scope rows, binned by their top probability."""
    tops = marks.probabilities.max(axis=1, initial=0)[marks.in_scope]
    right = marks.top_is_right[marks.in_scope]
    bins = np.minimum(tops * RELIABILITY_BINS, RELIABILITY_BINS - 1).astype(int)
    members = (bins == number for number in np.unique(bins))
    return [Bin(tops[one].mean(), right[one].mean(), int(one.sum())) for one in members]


def threshold_lines(marks: Marks) -> list[Line]:
    answered = marks.probabilities.max(axis=1, initial=0)[:, None] >= THRESHOLDS
    hits, in_scope = answered[marks.top_is_right].sum(axis=0), marks.in_scope
    ratios = {
        "In-scope rows accepted and right": (hits, in_scope.sum()),
        "Accepted answers that are right": (hits, answered.sum(axis=0)),
        "Out-of-scope rows refused": ((~answered[~in_scope]).sum(axis=0), (~in_scope).sum()),
    }
    return [
        Line(name, points)
        for name, ratio in ratios.items()
        if (
            points := [
                (at, part / whole) for at, part, whole in np.broadcast(THRESHOLDS, *ratio) if whole
            ]
        )
    ]


def intervals(estimates: Sequence[Estimate]) -> list[Estimate]:
    """Stretched to one scale that runs from the lowest end to the highest."""
    start = min((one.low for one in estimates), default=0)
    width = max((one.high for one in estimates), default=0) - start or 1
    return [
        Estimate(*((value - start) / width for value in (one.value, one.low, one.high)))
        for one in estimates
    ]
