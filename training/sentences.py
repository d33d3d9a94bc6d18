"""Figures, rankings and warnings in words, for the terminal and the report alike."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from training.evaluation import Evaluation
from training.uncertainty import Estimate
from training.wording import counted, listed, quoted

if TYPE_CHECKING:
    from training.comparison import Comparison
    from training.tuning import Search

OUT_OF_TIME = "out of time"


@dataclass(frozen=True)
class Figure:
    name: str
    value: str
    meaning: str


@dataclass(frozen=True)
class Standing:
    """One line of a ranking."""

    algorithm: str
    accuracy: Estimate
    macro_f1: Estimate
    training: str
    latency: str
    size: str
    contender: bool
    verdict: str
    tuned: str


def figures(evaluation: Evaluation) -> list[Figure]:
    """Those that the rows bear on, most important first."""
    outside = evaluation.out_of_scope
    shares = [
        ("Accuracy", evaluation.accuracy, "in-scope rows whose top intent is right"),
        ("Macro F1", evaluation.macro_f1, "the mean of the intents' F1"),
        (
            "Accepted and right",
            evaluation.accepted_and_right,
            "right, and at or above the threshold",
        ),
        ("Micro F1", evaluation.micro_f1, "of all accepted intents"),
        ("Exact match", evaluation.exact_match, "rows given just their own intents"),
    ]
    if outside:
        shares += [
            ("Out-of-scope recall", outside.recall, "none rows given no intent"),
            ("Out-of-scope precision", outside.precision, "refusals that were none rows"),
            ("Out-of-scope F1", outside.f1, "of that recall and precision"),
        ]
    if evaluation.encoder_share:
        shares += [("Needed the encoder", evaluation.encoder_share, "the rest took the quick path")]
    plain = [
        ("Calibration error", evaluation.calibration_error, "confidence against hit rate"),
        ("Matthews correlation", evaluation.matthews, "with none as one more class"),
    ]
    return [
        Figure(name, format(value, form), meaning)
        for group, form in ((shares, ".1%"), (plain, ".3f"))
        for name, value, meaning in group
        if value is not None
    ]


def warnings(evaluation: Evaluation) -> list[str]:
    """What makes the figures mean something other than they seem to."""
    found = []
    if unknown := evaluation.unknown_intents:
        names = listed(f"{quoted(name)} ({counted(n, 'row')})" for name, n in unknown.items())
        found.append(
            f"The model lacks the {'intent' if len(unknown) == 1 else 'intents'} {names}, so those "
            "rows count as errors. If they are out of scope, pass --rename NAME=none."
        )
    if places := evaluation.rows_in_training:
        rest = evaluation.unseen_accuracy
        found.append(
            f"The model was trained on {len(places):,} of the "
            f"{counted(evaluation.rows, 'test row')}, which flatters it"
            + (f" (the first is {short_place(places[0])})." if places[0] else ".")
            + ("" if rest is None else f" Accuracy on the other rows is {rest:.1%}.")
        )
    return found


def short_place(place: str) -> str:
    """Without its folders, which a report's readers have no need to see."""
    return place.rpartition(os.sep)[2]


def standings(comparison: "Comparison") -> list[Standing]:
    best, lines = comparison.ranking[0], []
    for entry in comparison.ranking:
        gap = f"{100 * (best.accuracy.value - entry.accuracy.value):.1f} points lower"
        verdict = "best" if entry is best else "within noise" if entry.within_noise else gap
        cost = entry.cost
        lines.append(
            Standing(
                entry.algorithm,
                entry.accuracy,
                entry.macro_f1,
                f"{cost.training_seconds:.1f} s",
                f"{cost.latency_ms:.2f} ms",
                f"{cost.size_bytes / 1e6:.1f} MB",
                entry.within_noise,
                verdict,
                tuned(entry.searches),
            )
        )
    return lines


def tuned(searches: "Sequence[Search]") -> str:
    """What one search found, or what most folds' searches did. Empty for no search."""
    if not searches:
        return ""
    outcome, folds = Counter(map(found_by, searches)).most_common(1)[0]
    trials = counted(sum(search.tried for search in searches), "trial")
    among = f" in {folds} of {len(searches)} folds" if len(searches) > 1 else ""
    advice = "; raise --tune-seconds" if outcome == OUT_OF_TIME else ""
    return f"{outcome}{among} ({trials}){advice}"


def found_by(search: "Search") -> str:
    if search.changed:
        return " ".join(f"{key}={value}" for key, value in search.changed.items())
    if search.candidates < 2:
        return "nothing to search"
    return "no clear gain" if search.tried > 1 else OUT_OF_TIME
