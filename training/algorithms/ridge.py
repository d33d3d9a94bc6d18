"""Exact ridge regression on sparse and dense features, with leave-out scores in closed form.

With A = sparse @ sparse.T + penalty, and dense features F, the system is (A + F @ F.T) @ a = y.
A is factored once, and each set of dense features enters through the Woodbury identity. Leaving out
a group g gives the scores y[g] - solve(inverse[g, g], a[g]). The held rows come last, because the
last block of the inverse needs only the last block of the factor.
"""

from dataclasses import dataclass

import numpy as np
from joblib import Parallel, delayed
from scipy import linalg, sparse

from intentd.arrays import Floats, Ints

BLOCK = 1_024
# A column in more than one row of this many is cheaper to multiply as dense.
DENSE_SHARE = 25


def upper_gram(features: sparse.csr_array) -> Floats:
    """`features @ features.T`, filled on and above the diagonal."""
    rows = features.shape[0]
    gram = np.zeros((rows, rows), dtype=np.float32)
    counts = np.bincount(features.indices, minlength=features.shape[1])
    common = np.flatnonzero(counts * DENSE_SHARE > rows)
    rare = features[:, np.flatnonzero(counts * DENSE_SHARE <= rows)]

    def fill(start: int) -> None:
        gram[start : start + BLOCK, start:] = (
            rare[start : start + BLOCK] @ rare[start:].T
        ).toarray()

    Parallel(-1 if rows > BLOCK else 1, require="sharedmem")(
        delayed(fill)(start) for start in range(0, rows, BLOCK)
    )
    for start in range(0, len(common), BLOCK):
        dense = features[:, common[start : start + BLOCK]].toarray()
        linalg.blas.ssyrk(1, dense.T, beta=1, c=gram.T, trans=True, lower=True, overwrite_c=True)
    return gram


@dataclass(frozen=True)
class Solution:
    sparse_weights: Floats
    dense_weights: Floats
    held_out: Floats


class Ridge:
    def __init__(
        self, features: sparse.csr_array, penalties: Floats, targets: Floats, held_groups: Ints
    ) -> None:
        """`held_groups` numbers the groups of the last rows, which get leave-out scores."""
        self.features, self.targets, self.held_groups = features, targets, held_groups
        self.held = slice(len(targets) - len(held_groups), None)
        gram = upper_gram(features)
        gram[np.diag_indices_from(gram)] += penalties
        self.factor = linalg.cho_factor(gram.T, lower=True, overwrite_a=True, check_finite=False)[0]
        self.whitened_targets = self.whiten(targets.copy(order="F"))
        corner = np.asfortranarray(np.tril(self.factor[self.held, self.held]))
        self.corner = linalg.lapack.strtri(corner, lower=True, overwrite_c=True)[0].T

    def whiten(self, matrix: Floats, transposed: bool = False) -> Floats:
        """Solve by the factor, in place for a matrix in Fortran order."""
        solved: Floats = linalg.blas.strsm(
            1, self.factor, matrix, lower=True, trans_a=transposed, overwrite_b=True
        )
        return solved

    def solve(self, dense: Floats) -> Solution:
        """`dense` is [rows, width], and is overwritten."""
        whitened = self.whiten(dense)
        inner = whitened.T @ whitened
        inner[np.diag_indices_from(inner)] += 1
        root = linalg.cho_factor(inner.T, lower=True, overwrite_a=True, check_finite=False)
        weights = linalg.cho_solve(root, whitened.T @ self.whitened_targets, check_finite=False)
        duals = self.whiten(self.whitened_targets - whitened @ weights, transposed=True)
        # The held rows' block of the inverse is corner @ corner.T - correction @ correction.T.
        correction = linalg.blas.strmm(
            1, self.corner.T, whitened[self.held], lower=True, trans_a=True
        )
        correction = linalg.solve_triangular(
            root[0], correction.T, lower=True, check_finite=False
        ).T
        return Solution(
            self.features.T @ duals, weights, self.leave_out(duals[self.held], correction)
        )

    def leave_out(self, duals: Floats, correction: Floats) -> Floats:
        corner = self.corner
        diagonal = np.einsum("ij,ij->i", corner, corner) - np.einsum(
            "ij,ij->i", correction, correction
        )
        errors = duals / diagonal[:, None]
        order = np.argsort(self.held_groups, kind="stable")
        for group in np.split(order, np.flatnonzero(np.diff(self.held_groups[order])) + 1):
            if len(group) > 1:
                block = corner[group] @ corner[group].T - correction[group] @ correction[group].T
                errors[group] = np.linalg.solve(block, duals[group])
        scores: Floats = self.targets[self.held] - errors
        return scores
