"""The plots in docs/."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from training.evaluation import Evaluation

BINS, FEWEST_IN_BIN = 10, 20


def draw_reliability(results: dict[str, Evaluation], path: Path) -> None:
    figure = Figure((5.2, 4.4), layout="constrained")
    axes = figure.subplots()
    axes.plot([0, 1], [0, 1], ":", color="grey", label="perfect")
    for name, result in results.items():
        marks = result.marks
        tops = marks.probabilities.max(axis=1)[marks.in_scope]
        bins = np.minimum(tops * BINS, BINS - 1).astype(int)
        sizes = np.bincount(bins)
        shown = sizes >= FEWEST_IN_BIN
        said, right = (
            np.bincount(bins, values)[shown] / sizes[shown]
            for values in (tops, marks.top_is_right[marks.in_scope])
        )
        axes.plot(said, right, "o-", markersize=4, label=name)
    axes.set(xlabel="probability of the top intent", ylabel="share right, of in-scope test rows")
    axes.legend(frameon=False)
    figure.savefig(path, dpi=110)


def draw_throughput(points: dict[str, tuple[float, float]], path: Path) -> None:
    """`points` gives each classifier's requests a second and accuracy."""
    figure = Figure((6.4, 4), layout="constrained")
    axes = figure.subplots()
    for name, (rate, accuracy) in points.items():
        axes.plot(rate, 100 * accuracy, "o", color="C0" if name.startswith("intentd") else "grey")
        axes.annotate(name, (rate, 100 * accuracy), (0, 7), textcoords="offset points", ha="center")
    axes.set(xscale="log", xlabel="requests a second on one core", ylabel="banking77 accuracy, %")
    axes.margins(0.25, 0.18)
    figure.savefig(path, dpi=110)
