"""One multinomial logistic regression over all intents, with a class for "none of these"."""

from functools import partial
from typing import ClassVar

import numpy as np
from sklearn.linear_model import LogisticRegression

from intentd.arrays import Floats
from intentd.heads.linear import LinearHead
from training.algorithms.folds import fit_by_folds
from training.algorithms.linear import bounded_effort, linear_head
from training.algorithms.parameters import FeatureParameters, Positive, SearchSpace, Vocabulary
from training.algorithms.problem import Problem, with_none

ABSENT = -100.0
"""The margin of an intent that has no example in a fold."""


class Parameters(FeatureParameters):
    search: ClassVar[SearchSpace] = {"C": (10, 30, 100, 300)}

    C: Positive = 100
    # The solver keeps several copies of all the weights.
    vocabulary: Vocabulary = 30_000


def estimator(parameters: Parameters) -> LogisticRegression:
    return LogisticRegression(C=parameters.C, solver="newton-cg", tol=1e-4, max_iter=30)


def fit_head(problem: Problem, view: Floats | None, parameters: Parameters) -> LinearHead:
    features, targets = problem.table(view)
    # A row with several intents is an example of each.
    rows, classes = np.nonzero(with_none(targets))
    with bounded_effort():
        model = estimator(parameters).fit(features[rows], classes)
    weights = np.zeros((features.shape[1], targets.shape[1] + 1), dtype=np.float32)
    bias = np.full(weights.shape[1], ABSENT)
    bias[model.classes_] = 0
    # For two classes, scikit-learn gives only the second's margin over the first.
    fitted = model.classes_[-len(model.coef_) :]
    weights[:, fitted], bias[fitted] = model.coef_.T, model.intercept_
    return linear_head(problem.lexicon, weights, bias, "softmax")


fit = partial(fit_by_folds, fit_head)
