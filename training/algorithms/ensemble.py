"""A weighted mean of other algorithms, with weights from their held-out scores."""

from collections.abc import Sequence
from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import BeforeValidator
from scipy import optimize

from intentd.arrays import Flags, Floats, Ints
from intentd.heads.mean import MeanHead
from intentd.text import Words
from training.algorithms import ALGORITHMS, find_algorithm, find_parameters
from training.algorithms.folds import deal
from training.algorithms.parameters import FeatureParameters, SearchSpace
from training.algorithms.problem import Fit, Problem

# Equal weights have as much say as this many held-out rows.
EQUAL_ROWS = 200


def read_members(typed: Any) -> tuple[str, ...]:
    names = tuple(dict.fromkeys(map(str.strip, typed.split(","))))
    others = [name for name in ALGORITHMS if name != "ensemble"]
    if len(names) < 2 or not set(names) <= set(others):
        raise ValueError(f"give two or more of these, with commas between: {', '.join(others)}")
    return names


class Parameters(FeatureParameters):
    search: ClassVar[SearchSpace] = {
        "members": ("kernel,svm,logreg", "kernel,svm,naive-bayes", "kernel,svm,logreg,naive-bayes")
    }

    members: Annotated[tuple[str, ...], BeforeValidator(read_members)] = ("kernel", "svm", "logreg")
    """Each keeps its own default parameters, and reads the ensemble's features."""

    def admit(self, texts: Sequence[Words]) -> None:
        for name in self.members:
            find_parameters(name, {}).admit(texts)


def choose_weights(scores: Floats, targets: Flags) -> Floats:
    """The mean with the least squared error, from [members, rows, intents] scores."""
    equal = np.full(len(scores), 1 / len(scores), dtype=np.float32)
    if not targets.any():
        return equal
    # A score beyond its target is no error.
    best = optimize.nnls(scores.clip(0, 1).reshape(len(scores), -1).T, targets.ravel())[0]
    weights: Floats = (best * len(targets) + equal * EQUAL_ROWS).astype(np.float32)
    weights /= weights.sum()
    return weights


def blend(fits: Sequence[Fit], targets: Flags, halves: Ints) -> Fit:
    """Each half of the held rows is scored with weights chosen on the other half."""
    scores = np.array([one.held_out for one in fits])
    held_out = np.empty_like(scores[0])
    for half in (halves == 0, halves == 1):
        weights = choose_weights(scores[:, ~half], targets[~half])
        held_out[half] = np.tensordot(weights, scores[:, half], axes=1)
    return Fit(MeanHead([one.head for one in fits], choose_weights(scores, targets)), held_out)


def fit(problem: Problem, held: Ints, parameters: Parameters) -> list[Fit]:
    members = [find_algorithm(name, {})(problem, held) for name in parameters.members]
    halves = deal(problem.groups[held], problem.labels()[held], 2)
    return [blend(fits, problem.targets[held], halves) for fits in zip(*members, strict=True)]
