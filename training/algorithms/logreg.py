"""One scikit-learn logistic regression per intent."""

import numpy as np
from joblib import Parallel, delayed
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from intentd.arrays import Flags, Floats, Ints
from intentd.heads.linear import LinearHead
from intentd.lexicon import Projection
from training.algorithms.folds import fit_by_folds
from training.algorithms.problem import Fit, Problem

CERTAIN = 10.0


def fit_intent(features: sparse.csr_array, target: Flags) -> Floats:
    """The weights, then the bias."""
    if target.all() or not target.any():
        return np.append(np.zeros(features.shape[1]), CERTAIN if target.any() else -CERTAIN)
    model = LogisticRegression(C=30, solver="liblinear").fit(features, target)
    return np.append(model.coef_[0], model.intercept_)


def fit_head(problem: Problem, view: Floats | None) -> LinearHead:
    features = problem.lexical if view is None else sparse.hstack([problem.lexical, view], "csr")
    fitted = Parallel(-1, prefer="threads")(
        delayed(fit_intent)(features, target) for target in problem.targets.T
    )
    weights, terms = np.array(fitted, dtype=np.float32).T, problem.lexicon.size
    return LinearHead(
        Projection.fold(problem.lexicon, weights[:terms]), weights[terms:-1], weights[-1]
    )


def fit(problem: Problem, held: Ints) -> list[Fit]:
    return fit_by_folds(fit_head, problem, held)
