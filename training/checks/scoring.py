"""The checks that need a model: they ask how each row scores when it is held out."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from intentd.arrays import Flags, Floats, Ints
from intentd.text import duplicate_key
from training.checks.counting import Twins
from training.checks.findings import Finding
from training.held_out import HeldOut
from training.labels import join_label
from training.rows import target_matrix
from training.wording import quoted

# A hard row scores a little for its own intent, and a misfiled row scores nothing. So any support
# for the label outweighs much more for a rival. Chosen on CLINC150, MASSIVE, HINT3 and small bots.
OWN_WEIGHT = 4
# An outlier means more in an intent whose other rows are recognised well.
USUAL_WEIGHT = 0.5
SUSPICIOUS = 0.45
LEAST_RIVAL = 0.15
# Good `none` rows are near misses on purpose, so only a sure match is suspect.
SURE_MATCH = 0.75

# Below this, a row is like no intent, which says nothing about the one that came first.
MIXED_SCORE = 0.3
LEAST_MIXED_ROWS = 4
MIXED_SHARE = 0.25
"""Of the smaller intent's rows."""


@dataclass(frozen=True)
class _Standing:
    """For each held-out row, its best-scoring label and the best-scoring intent that it lacks."""

    labelled: Flags
    label: Ints
    own: Floats
    rival: Ints
    rival_score: Floats


def score_findings(held_out: HeldOut, twins: Twins) -> Iterator[Finding]:
    if len(held_out.intents) < 2 or not held_out.examples:
        return
    standing = _standing(held_out)
    suspicion = _suspicion(standing)
    for row in np.argsort(-suspicion, kind="stable")[: np.count_nonzero(suspicion > 0)]:
        yield _wrong_label(held_out, row, held_out.intents[standing.rival[row]], twins)
    yield from _overlaps(held_out, standing)


def _standing(held_out: HeldOut) -> _Standing:
    targets = target_matrix([example.intents for example in held_out.examples], held_out.intents)
    own = np.where(targets, held_out.scores, -np.inf)
    others = np.where(targets, -np.inf, held_out.scores)
    # An emoji or a sign that was never seen resembles every other one.
    others[[not any(map(str.isalnum, example.text)) for example in held_out.examples]] = 0
    return _Standing(
        targets.sum(axis=1) > 0,
        own.argmax(axis=1),
        own.max(axis=1).clip(min=0),
        others.argmax(axis=1),
        others.max(axis=1).clip(min=0),
    )


def _suspicion(rows: _Standing) -> Floats:
    """Above zero for a probable wrong label, and the higher the surer."""
    usual = np.zeros_like(rows.own)
    for label in np.unique(rows.label[rows.labelled]):
        same = rows.labelled & (rows.label == label)
        usual[same] = np.median(rows.own[same])
    misfit = rows.rival_score - OWN_WEIGHT * rows.own + USUAL_WEIGHT * usual - SUSPICIOUS
    misfit[rows.rival_score < np.maximum(rows.own, LEAST_RIVAL)] = 0
    return np.where(rows.labelled, misfit, rows.rival_score - SURE_MATCH)


def _wrong_label(held_out: HeldOut, row: int, suggested: str, twins: Twins) -> Finding:
    example = held_out.examples[row]
    repeats = twins[duplicate_key(example.text)]
    places = tuple(twin.place for twin in repeats if set(twin.intents) == set(example.intents))
    message = (
        f"{example.place}: {quoted(example.text)} is labelled "
        f"{quoted(join_label(example.intents))}, but looks like {quoted(suggested)}. "
        "Change the label, or add more phrases like it."
    )
    return Finding(
        "warning", "wrong_label", message, places, example.intents, example.text, suggested
    )


def _overlaps(held_out: HeldOut, rows: _Standing) -> Iterator[Finding]:
    sizes = np.bincount(rows.label[rows.labelled], minlength=len(held_out.intents))
    mistaken = np.flatnonzero(rows.labelled & (rows.rival_score > rows.own.clip(min=MIXED_SCORE)))
    pairs = np.sort(np.stack([rows.label[mistaken], rows.rival[mistaken]], axis=1))
    for (first, second), count in Counter(map(tuple, pairs.tolist())).most_common():
        # An intent with no rows here was too small to hold out, and has its own warning.
        smaller = min(sizes[first], sizes[second])
        if not smaller or count < max(LEAST_MIXED_ROWS, MIXED_SHARE * smaller):
            continue
        mixed = [held_out.examples[row] for row in mistaken[(pairs == (first, second)).all(axis=1)]]
        names = held_out.intents[first], held_out.intents[second]
        message = (
            f"{quoted(names[0])} and {quoted(names[1])} overlap: {count:,} of "
            f"{sizes[first] + sizes[second]:,} examples are taken for the other, such as "
            f"{quoted(mixed[0].text)} ({mixed[0].place}). "
            "Add phrases that tell them apart, or use --rename if they mean the same."
        )
        yield Finding("warning", "overlap", message, tuple(e.place for e in mixed), names)
