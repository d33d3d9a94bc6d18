"""One scikit-learn logistic regression per intent."""

from functools import partial
from typing import ClassVar

import numpy as np
from joblib import Parallel, delayed
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from intentd.arrays import Flags, Floats, Ints
from intentd.heads.linear import LinearHead
from intentd.lexicon import Projection
from training.algorithms.folds import fit_by_folds
from training.algorithms.parameters import FeatureParameters, Positive, SearchSpace
from training.algorithms.problem import Fit, Problem

CERTAIN = 10.0


class Parameters(FeatureParameters):
    search: ClassVar[SearchSpace] = {"C": (3, 10, 30, 100)}

    C: Positive = 30


def fit_intent(features: sparse.csr_array, target: Flags, parameters: Parameters) -> Floats:
    """The weights, then the bias."""
    if target.all() or not target.any():
        return np.append(np.zeros(features.shape[1]), CERTAIN if target.any() else -CERTAIN)
    model = LogisticRegression(C=parameters.C, solver="liblinear").fit(features, target)
    return np.append(model.coef_[0], model.intercept_)


def fit_head(problem: Problem, view: Floats | None, parameters: Parameters) -> LinearHead:
    features = problem.lexical if view is None else sparse.hstack([problem.lexical, view], "csr")
    fitted = Parallel(-1, prefer="threads")(
        delayed(fit_intent)(features, target, parameters) for target in problem.targets.T
    )
    weights, terms = np.array(fitted, dtype=np.float32).T, problem.lexicon.size
    return LinearHead(
        Projection.fold(problem.lexicon, weights[:terms]), weights[terms:-1], weights[-1]
    )


def fit(problem: Problem, held: Ints, parameters: Parameters) -> list[Fit]:
    return fit_by_folds(partial(fit_head, parameters=parameters), problem, held)
