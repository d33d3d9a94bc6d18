"""One linear support vector machine per intent."""

from functools import partial
from typing import ClassVar

from sklearn.svm import LinearSVC

from intentd.arrays import Floats
from intentd.heads.linear import LinearHead
from training.algorithms.folds import fit_by_folds
from training.algorithms.linear import linear_head, one_vs_rest
from training.algorithms.parameters import FeatureParameters, Positive, SearchSpace
from training.algorithms.problem import Problem


class Parameters(FeatureParameters):
    search: ClassVar[SearchSpace] = {"C": (0.3, 1, 3, 10)}

    C: Positive = 1


def estimator(parameters: Parameters) -> LinearSVC:
    return LinearSVC(C=parameters.C, dual=True, tol=0.05, max_iter=200, random_state=0)


def fit_head(problem: Problem, view: Floats | None, parameters: Parameters) -> LinearHead:
    """The two margins, -1 and 1, become the scores 0 and 1."""
    weights, bias = one_vs_rest(estimator(parameters), problem, view)
    return linear_head(problem.lexicon, weights / 2, (bias + 1) / 2, "identity")


fit = partial(fit_by_folds, fit_head)
