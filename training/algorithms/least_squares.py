"""One linear ridge regression per intent, on targets of 0 and 1."""

from functools import partial
from typing import ClassVar

import numpy as np
from sklearn.linear_model import Ridge

from intentd.arrays import Floats
from intentd.heads.linear import LinearHead
from training.algorithms.folds import fit_by_folds
from training.algorithms.linear import linear_head
from training.algorithms.parameters import FeatureParameters, Positive, SearchSpace
from training.algorithms.problem import Problem


class Parameters(FeatureParameters):
    search: ClassVar[SearchSpace] = {"penalty": (0.1, 0.3, 1, 3)}

    penalty: Positive = 1


def estimator(parameters: Parameters) -> Ridge:
    # With no bias, scores fall to zero far from the data.
    return Ridge(parameters.penalty, fit_intercept=False, solver="lsqr", tol=1e-3)


def fit_head(problem: Problem, view: Floats | None, parameters: Parameters) -> LinearHead:
    features, targets = problem.table(view)
    model = estimator(parameters).fit(features, targets.astype(np.float32))
    weights = np.atleast_2d(model.coef_).T
    return linear_head(problem.lexicon, weights, np.zeros(targets.shape[1]), "identity")


fit = partial(fit_by_folds, fit_head)
