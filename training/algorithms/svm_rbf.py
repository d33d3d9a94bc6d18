"""One support vector machine per intent, with a radial kernel that is computed once for all."""

from collections.abc import Sequence
from functools import partial
from typing import ClassVar

import numpy as np
from joblib import Parallel, delayed
from pydantic import Field
from scipy import sparse
from sklearn import config_context
from sklearn.svm import SVC

from intentd.arrays import Flags, Floats
from intentd.errors import OptionError
from intentd.heads.sparse import SparseVectors
from intentd.heads.support import SupportHead
from intentd.text import Words
from training.algorithms.folds import fit_by_folds
from training.algorithms.parameters import FeatureParameters, Positive, SearchSpace
from training.algorithms.problem import Problem
from training.algorithms.ridge import BLOCK, upper_gram

# The kernel of every pair of rows takes 12 bytes while it is built: 3 GB at this size.
MOST_ROWS = 16_000
# The model keeps most of its examples, and compares each message with them all.
MOST_WORDS = 1_000_000
CACHE_MB = 50


class Parameters(FeatureParameters):
    search: ClassVar[SearchSpace] = {"C": (1, 3, 10, 30), "gamma": (0.1, 0.3, 0.6)}

    C: Positive = 10
    gamma: float = Field(default=0.3, ge=0.001, le=20)

    def admit(self, texts: Sequence[Words]) -> None:
        words = sum(map(len, texts))
        if len(texts) > MOST_ROWS or words > MOST_WORDS:
            raise OptionError(
                f"svm-rbf compares every pair of rows, so it takes up to {MOST_ROWS:,} rows and "
                f"{MOST_WORDS:,} words. This data makes {len(texts):,} rows and {words:,} words. "
                "Use --algorithm kernel or svm, which have no such limit."
            )


def radial_kernel(features: sparse.csr_array, gamma: float) -> tuple[Floats, Floats]:
    """[rows, rows] in the double precision that libsvm reads, and each row's squared length."""
    products = upper_gram(features)
    squared = products.diagonal().copy()
    kernel = np.empty(products.shape)
    for start in range(0, len(kernel), BLOCK):
        rows = slice(start, start + BLOCK)
        products[rows, rows] = np.triu(products[rows, rows]) + np.triu(products[rows, rows], 1).T
        block = np.exp(gamma * (2 * products[rows, start:] - squared[rows, None] - squared[start:]))
        kernel[rows, start:], kernel[start:, rows] = block, block.T
    return kernel, squared


def fit_intent(kernel: Floats, target: Flags, parameters: Parameters) -> Floats:
    """Each row's weight, then the bias. The two margins, -1 and 1, become the scores 0 and 1."""
    weights = np.zeros(len(target) + 1, dtype=np.float32)
    if target.any():
        with config_context(assume_finite=True):
            model = SVC(C=parameters.C, kernel="precomputed", cache_size=CACHE_MB)
            model.fit(kernel, target)
        weights[model.support_] = model.dual_coef_[0] / 2
        weights[-1] = (model.intercept_[0] + 1) / 2
    return weights


def fit_head(problem: Problem, view: Floats | None, parameters: Parameters) -> SupportHead:
    features, targets = problem.table(view)
    kernel, squared = radial_kernel(features, parameters.gamma)
    jobs = (delayed(fit_intent)(kernel, target, parameters) for target in targets.T)
    weights = np.column_stack(Parallel(-1, require="sharedmem")(jobs))
    support, terms = np.flatnonzero(weights[:-1].any(axis=1)), problem.lexicon.size
    lexical = features[support][:, :terms].tocsc()
    return SupportHead(
        SparseVectors(problem.lexicon),
        lexical.indptr,
        lexical.indices,
        lexical.data,
        features[support][:, terms:].T.toarray(order="C"),
        squared[support],
        parameters.gamma,
        weights[support],
        weights[-1].copy(),
    )


fit = partial(fit_by_folds, fit_head)
