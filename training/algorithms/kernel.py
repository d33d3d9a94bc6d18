"""The default: one least-squares kernel classifier per intent, all sharing one factorisation.

The kernel is exp(sharpness * (cosine - 1)) on dense vectors, through landmarks, plus the dot
product of lexical vectors. Targets are 0 and 1 with no bias, so scores fall away far from the data.
"""

from typing import ClassVar

import numpy as np
from pydantic import Field
from scipy import linalg, sparse

from intentd.arrays import Floats, Ints, unit_rows
from intentd.heads.kernel import KernelHead, topic_vectors
from intentd.lexicon import Projection
from training.algorithms.clusters import averaging, cluster
from training.algorithms.folds import deal
from training.algorithms.parameters import FeatureParameters, SearchSpace
from training.algorithms.problem import Fit, Problem
from training.algorithms.ridge import Ridge

SHARPNESS = 3.2
LEXICAL_WEIGHT = 0.15
PENALTY = 0.1
TOPICS = 128
# For the first stage, which every message pays for, and for the stage behind the transformer.
LANDMARKS = (1_000, 2_000)
# The solve is cubic in rows and holds one square matrix (1 GB at this size). Past it, the most
# alike rows of each intent are averaged, so accuracy falls off no cliff.
MOST_ROWS = 16_000
JITTER = 1e-3
# A larger table of word weights is kept in half precision. Serving reads it once for each new word.
HALVED_WEIGHTS = 2_000_000


class Parameters(FeatureParameters):
    search: ClassVar[SearchSpace] = {
        "sharpness": (2, SHARPNESS, 5),
        "lexical_weight": (0.05, LEXICAL_WEIGHT, 0.4, 1),
        "penalty": (0.03, PENALTY, 0.3),
    }

    sharpness: float = Field(default=SHARPNESS, ge=0.1, le=20)
    lexical_weight: float = Field(default=LEXICAL_WEIGHT, ge=0, le=10)
    # Below this floor the system is too near singular for single precision.
    penalty: float = Field(default=PENALTY, ge=0.002, le=100)


def topic_directions(lexical: sparse.csr_array) -> Floats:
    """[terms, topics]: the leading singular vectors, by randomised subspace iteration."""
    count = min(TOPICS, *lexical.shape)
    basis = np.random.default_rng(0).standard_normal((lexical.shape[0], count), dtype=np.float32)
    for _ in range(3):
        basis = linalg.qr(lexical.T @ basis, mode="economic", check_finite=False)[0]
        directions, basis = basis, lexical @ basis
    return np.asarray(directions)


def landmark_features(
    vectors: Floats, landmarks: Floats, sharpness: float
) -> tuple[Floats, Floats]:
    """Features whose dot products give the kernel, and the factor that maps their weights back."""

    def similarity(rows: Floats) -> Floats:
        exponents = landmarks @ rows.T
        exponents -= 1
        exponents *= sharpness
        return np.exp(exponents, out=exponents).T

    among = similarity(landmarks)
    among[np.diag_indices_from(among)] += JITTER
    root = linalg.cholesky(among, lower=True, overwrite_a=True, check_finite=False)
    features = linalg.blas.strsm(
        1, root, similarity(vectors), side=1, lower=True, trans_a=True, overwrite_b=True
    )
    return features, root


def condense(vectors: Floats, labels: Ints, held: Ints) -> sparse.csr_array:
    """[solved rows, rows]: the other rows, averaged if they are too many, then the held ones."""
    rest = np.setdiff1d(np.arange(len(vectors)), held)
    room = MOST_ROWS - len(held)
    # With too many distinct sets of intents, let sets mix: their targets are averaged too.
    apart = labels[rest] if len(np.unique(labels[rest])) < room else np.zeros_like(rest)
    clusters = np.empty(len(vectors), dtype=np.int64)
    clusters[rest] = cluster(vectors[rest], apart, room)
    clusters[held] = clusters[rest].max(initial=-1) + 1 + np.arange(len(held))
    return averaging(clusters)


def fit(problem: Problem, held: Ints, parameters: Parameters) -> list[Fit]:
    views, topics = [view for view in problem.views if view is not None], None
    if not views:
        word_terms = problem.lexical[:, : problem.lexicon.first_phrase]
        topics = topic_directions(word_terms)
        views = [topic_vectors(word_terms @ topics)]
    labels = problem.labels()
    means = condense(views[-1], labels, held)
    scale = np.float32(parameters.lexical_weight**0.5)
    sharpness = parameters.sharpness
    sizes = np.diff(means.indptr)
    # An average weighs as much as its rows. It has lost their spread, which would have held the
    # weights down, so the penalty grows with the usual size.
    ridge = Ridge(
        (means @ problem.lexical) * scale,
        parameters.penalty * sizes.mean() / sizes,
        (means @ sparse.csr_array(problem.targets)).toarray(),
        problem.groups[held],
    )

    def solve(vectors: Floats, averages: Floats, count: int, left_out: Ints) -> Fit:
        """With `count` landmarks that are made from all rows but those `left_out`."""
        rows = np.setdiff1d(np.arange(len(vectors)), left_out)
        apart = labels[rows] if labels.max() < count else np.zeros_like(rows)
        landmarks = unit_rows(averaging(cluster(vectors[rows], apart, count)) @ vectors[rows])
        features, root = landmark_features(averages, landmarks, sharpness)
        solution = ridge.solve(features)
        weights = linalg.solve_triangular(root, solution.dense_weights, lower=True, trans="T")
        weights *= np.float32(np.exp(-sharpness))
        lexical = Projection.fold(problem.lexicon, solution.sparse_weights * scale, topics)
        if lexical.words.size > HALVED_WEIGHTS:
            lexical = Projection(lexical.lexicon, lexical.words.astype(np.float16), lexical.phrases)
        head = KernelHead.in_blocks(lexical, landmarks.T * sharpness, weights)
        return Fit(head, solution.held_out)

    def fit_stage(vectors: Floats, count: int) -> Fit:
        """A landmark that averages a row with others of its intent gives that row's intent away.

        So a held row is scored with landmarks made without it, from half of the rows or more.
        Half as many landmarks score nearly as well, in under half of the time.
        """
        # An average of unit vectors is shorter than the texts that it stands for.
        lengths = means @ np.linalg.norm(vectors, axis=1)
        averages = unit_rows(means @ vectors) * lengths[:, None]
        whole = solve(vectors, averages, count, held[:0])
        if len(vectors) > count:  # Otherwise each row is a landmark, and none is an average.
            parts = deal(problem.groups[held], labels[held], 1 + (2 * len(held) > len(vectors)))
            for part in (parts == number for number in np.unique(parts)):
                without = solve(vectors, averages, count // 2, held[part])
                whole.held_out[part] = without.held_out[part]
        return whole

    return list(map(fit_stage, views, LANDMARKS))
