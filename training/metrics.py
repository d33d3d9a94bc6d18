"""Accuracy and per-intent figures, from [rows, intents] probabilities and targets."""

from collections.abc import Sequence

import numpy as np

from intentd.arrays import Flags, Floats
from intentd.metadata import IntentMetrics

CONFUSIONS_KEPT = 5
CALIBRATION_BINS = 15


def is_multi_label(targets: Flags) -> bool:
    """Whether combining intents is the rule in this data, and not the exception."""
    return bool((targets.sum(axis=1) > 1).sum() > 0.1 * len(targets))


def top_is_right(probabilities: Floats, targets: Flags) -> Flags:
    right: Flags = targets[np.arange(len(targets)), probabilities.argmax(axis=1)]
    return right


def accuracy(probabilities: Floats, targets: Flags) -> float | None:
    """The share of in-scope rows whose top intent is one of their own."""
    right = top_is_right(probabilities, targets)[targets.any(axis=1)]
    return float(right.mean()) if len(right) else None


def calibration_error(probabilities: Floats, targets: Flags) -> float | None:
    """How far the top probability is from its hit rate, on in-scope rows, in equal bins."""
    in_scope = targets.any(axis=1)
    tops, right = (
        probabilities.max(axis=1)[in_scope],
        top_is_right(probabilities, targets)[in_scope],
    )
    bins = np.minimum(tops * CALIBRATION_BINS, CALIBRATION_BINS - 1).astype(int)
    return float(np.abs(np.bincount(bins, tops - right)).sum() / len(tops)) if len(tops) else None


def predictions(probabilities: Floats, targets: Flags, threshold: float | Floats) -> Flags:
    """What per-intent figures count: the accepted intents.

    In single-label data an in-scope row counts as its top intent, so that the figures show which
    intents are confused, whatever the threshold.
    """
    predicted: Flags = probabilities >= threshold
    if not is_multi_label(targets):
        single = np.flatnonzero(targets.sum(axis=1) == 1)
        predicted[single] = False
        predicted[single, probabilities[single].argmax(axis=1)] = True
    return predicted


def per_intent(
    intents: Sequence[str], examples: Sequence[int], predicted: Flags, targets: Flags
) -> dict[str, IntentMetrics]:
    figures = {}
    for column, name in enumerate(intents):
        wanted, given = targets[:, column], predicted[:, column]
        hits, total, guesses = int((wanted & given).sum()), int(wanted.sum()), int(given.sum())
        missed = np.flatnonzero(wanted & ~given)
        instead = (predicted[missed] & ~targets[missed]).sum(axis=0)
        worst = np.argsort(-instead, kind="stable")[:CONFUSIONS_KEPT]
        figures[name] = IntentMetrics(
            examples=examples[column],
            precision=hits / max(guesses, 1) if total else None,
            recall=hits / total if total else None,
            f1=2 * hits / (total + guesses) if total else None,
            confused_with={
                intents[other]: int(instead[other]) for other in worst if instead[other]
            },
        )
    return figures


def macro_f1(figures: dict[str, IntentMetrics]) -> float | None:
    known = [one.f1 for one in figures.values() if one.f1 is not None]
    return float(np.mean(known)) if known else None
