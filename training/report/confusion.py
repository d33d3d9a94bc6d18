"""Which intents are mistaken for which: the worst pairs, and matrices that stay readable."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from intentd.arrays import Ints
from training.evaluation import Marks
from training.labels import NONE

PAIRS_SHOWN, EXAMPLES_SHOWN = 12, 3
# The first fits the page with its names. The second scrolls, and bounds the page's size.
FOCUSED_INTENTS, MOST_INTENTS = 30, 200
ELSEWHERE = "all others"

Confusions = dict[tuple[int, int], list[int]]
"""The rows for each label and prediction, as columns. The one after the last intent is `none`."""


@dataclass(frozen=True)
class Pair:
    label: str
    predicted: str
    rows: int
    share: float
    """Of the label's rows."""
    examples: list[str]


@dataclass(frozen=True)
class Matrix:
    rows: list[str]
    columns: list[str]
    """The same as `rows`, with one more for all the rest if some intents are left out."""
    counts: list[list[int]]
    shades: list[list[float]]
    """From 0 to 1, by the count's share of its row."""
    total: int
    """How many rows there would be with none left out."""


def count(marks: Marks) -> Confusions:
    """A row's missed intents are each paired with each that it was wrongly given, or with none."""
    none = len(marks.intents)
    found: Confusions = defaultdict(list)
    for row, (wanted, given) in enumerate(zip(marks.targets, marks.predicted, strict=True)):
        hits, missed, extra = (
            np.flatnonzero(flags).tolist()
            for flags in (wanted & given, wanted & ~given, given & ~wanted)
        )
        cells = [(hit, hit) for hit in hits]
        if missed or extra or not hits:
            cells += product(missed or [none], extra or [none])
        for cell in cells:
            found[cell].append(row)
    return dict(found)


def pairs(marks: Marks, confusions: Confusions) -> list[Pair]:
    names = [*marks.intents, NONE]
    totals = table(marks, confusions).sum(axis=1)
    tops = marks.probabilities.max(axis=1, initial=0)
    wrong = [(cell, rows) for cell, rows in sorted(confusions.items()) if cell[0] != cell[1]]
    wrong.sort(key=lambda item: (-len(item[1]), totals[item[0][0]]))
    return [
        Pair(
            names[label],
            names[predicted],
            len(rows),
            len(rows) / totals[label],
            [marks.examples[row].text for row in sorted(rows, key=lambda row: -tops[row])][
                :EXAMPLES_SHOWN
            ],
        )
        for (label, predicted), rows in wrong[:PAIRS_SHOWN]
    ]


def table(marks: Marks, confusions: Confusions) -> Ints:
    counts = np.zeros((len(marks.intents) + 1,) * 2, dtype=np.int64)
    for cell, rows in confusions.items():
        counts[cell] = len(rows)
    return counts


def matrices(marks: Marks, confusions: Confusions) -> list[Matrix]:
    """One of every intent if they fit the page. Otherwise the most confused, then a wider one."""
    names, counts = [*marks.intents, NONE], table(marks, confusions)
    none = len(marks.intents)
    used = np.flatnonzero(counts.any(axis=0) | counts.any(axis=1)).tolist()
    mutual = (counts + counts.T)[:none, :none]
    np.fill_diagonal(mutual, 0)
    # By each intent's worst pair, so that both of a pair are shown or neither.
    ranked = sorted((at for at in used if at != none), key=lambda at: -mutual[at].max())
    found = []
    for most in (FOCUSED_INTENTS, MOST_INTENTS):
        shown = beside_partners(ranked[:most], mutual) + [none] * (none in used)
        found.append(matrix(names, counts, shown, len(used)))
        if len(ranked) <= most:
            break
    return found if used else []


def beside_partners(intents: list[int], mutual: Ints) -> list[int]:
    """Ordered so that intents mistaken for each other form blocks on the diagonal."""
    among = mutual[np.ix_(intents, intents)]
    linked = np.flatnonzero(among.any(axis=1))
    apart = sorted(set(intents) - {intents[at] for at in linked})
    if not len(linked):
        return apart
    distances = squareform(1 / (1 + among[np.ix_(linked, linked)]), checks=False)
    tree = hierarchy.linkage(distances, "average", optimal_ordering=True)
    return [intents[at] for at in linked[hierarchy.leaves_list(tree)]] + apart


def matrix(names: Sequence[str], counts: Ints, shown: list[int], total: int) -> Matrix:
    labels = [names[at] for at in shown]
    cells, sums = counts[np.ix_(shown, shown)], counts[shown].sum(axis=1)
    if partial := len(shown) < total:
        cells = np.column_stack([cells, sums - cells.sum(axis=1)])
    shades = np.sqrt(cells / np.maximum(sums, 1)[:, None]).round(2)
    return Matrix(labels, labels + [ELSEWHERE] * partial, cells.tolist(), shades.tolist(), total)
