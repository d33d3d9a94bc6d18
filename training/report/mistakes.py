"""The rows that a client would have had a wrong answer for, by the kind of mistake."""

from dataclasses import dataclass

import numpy as np

from training.evaluation import Marks
from training.examples import Example

MOST_SHOWN = 300


@dataclass(frozen=True)
class Mistake:
    example: Example
    given: list[tuple[str, float]]
    """The accepted intents with their probabilities, or the top one if none was accepted."""


@dataclass(frozen=True)
class Kind:
    name: str
    advice: str
    rows: int
    shown: list[Mistake]
    """The most confident first."""
    accepted: bool


def by_kind(marks: Marks) -> list[Kind]:
    wrong, answered, in_scope = ~marks.exact, marks.answered, marks.in_scope
    accepted, right = marks.accepted, marks.top_is_right
    kinds = [
        (
            "Wrong intent",
            "A confident one is often a wrong label, or two intents that overlap.",
            answered & in_scope & ~right,
        ),
        (
            "Out of scope, but accepted",
            "Add phrases like these to the training data as none, or raise the threshold.",
            answered & ~in_scope,
        ),
        (
            "In scope, but refused",
            "Add phrases like these to their intents, or lower the threshold.",
            ~answered,
        ),
        (
            "Partly right",
            "The top intent is right, but another was added or missed.",
            answered & right,
        ),
    ]
    surest_first = np.argsort(-marks.probabilities.max(axis=1, initial=0), kind="stable")

    def mistake(row: int) -> Mistake:
        chances = marks.probabilities[row]
        given = np.argsort(-chances, kind="stable")[: max(accepted[row].sum(), 1)]
        return Mistake(marks.examples[row], [(marks.intents[at], chances[at]) for at in given])

    return [
        Kind(name, advice, len(rows), list(map(mistake, rows[:MOST_SHOWN])), answered[rows[0]])
        for name, advice, flags in kinds
        if (rows := surest_first[(wrong & flags)[surest_first]].tolist())
    ]


def refused_per_intent(marks: Marks) -> dict[str, int]:
    """How many of each intent's rows were given no intent."""
    counts = marks.targets[~marks.answered].sum(axis=0).tolist()
    return dict(zip(marks.intents, counts, strict=True))
