"""One logistic regression per intent."""

from functools import partial
from typing import ClassVar, Literal

from sklearn.linear_model import LogisticRegression

from intentd.arrays import Floats
from intentd.heads.linear import LinearHead
from training.algorithms.folds import fit_by_folds
from training.algorithms.linear import linear_head, one_vs_rest
from training.algorithms.parameters import FeatureParameters, Positive, SearchSpace
from training.algorithms.problem import Problem


class Parameters(FeatureParameters):
    search: ClassVar[SearchSpace] = {"C": (10, 30, 100, 300), "penalty": ("l2", "l1")}

    C: Positive = 100
    penalty: Literal["l2", "l1"] = "l2"


def estimator(parameters: Parameters) -> LogisticRegression:
    l2 = parameters.penalty == "l2"
    return LogisticRegression(
        C=parameters.C,
        l1_ratio=0 if l2 else 1,
        solver="liblinear",
        dual=l2,
        tol=0.1 if l2 else 0.01,
        random_state=0,
    )


def fit_head(problem: Problem, view: Floats | None, parameters: Parameters) -> LinearHead:
    weights, bias = one_vs_rest(estimator(parameters), problem, view)
    return linear_head(problem.lexicon, weights, bias, "sigmoid")


fit = partial(fit_by_folds, fit_head)
