"""One naive Bayes classifier per intent, with log-odds rescaled on held-out rows."""

from dataclasses import replace
from typing import ClassVar, Literal, cast

import numpy as np
from scipy import optimize, sparse
from sklearn.naive_bayes import BernoulliNB, MultinomialNB

from intentd.arrays import Flags, Floats, Ints
from intentd.heads.bayes import BayesHead
from intentd.heads.links import sigmoid
from intentd.heads.sparse import SparseVectors
from training.algorithms.folds import fit_by_folds
from training.algorithms.parameters import FeatureParameters, Positive, SearchSpace
from training.algorithms.problem import Fit, Problem

# A text with no evidence either way scores sigmoid(this) or less.
HIGHEST_OFFSET = -2.0
# Before any held-out row is seen, a training row's log-odds are taken to be this far from zero.
USUAL_MARGIN = 5.0


class Parameters(FeatureParameters):
    search: ClassVar[SearchSpace] = {
        "smoothing": (0.003, 0.01, 0.03, 0.1),
        "variant": ("multinomial", "bernoulli"),
    }

    variant: Literal["multinomial", "bernoulli"] = "multinomial"
    smoothing: Positive = 0.01


def estimator(parameters: Parameters) -> BernoulliNB | MultinomialNB:
    variant = BernoulliNB if parameters.variant == "bernoulli" else MultinomialNB
    return variant(alpha=parameters.smoothing, fit_prior=False)


def balance(target: Flags) -> Floats:
    """Row weights that make the rest as heavy as the intent, so that both are smoothed alike."""
    return np.where(target, 1, target.sum() / (~target).sum())


def counts_of(features: sparse.csr_array) -> sparse.csr_array:
    """Values above zero, then a term that only blank rows have, so that the rest is never empty."""
    blank = np.diff(features.indptr)[:, None] == 0
    return sparse.hstack([features.maximum(0), sparse.csr_array(blank)], "csr")


def fit_head(problem: Problem, view: Floats | None, parameters: Parameters) -> BayesHead:
    """A head that gives plain log-odds."""
    features, targets = problem.table(view)
    counts, binary = counts_of(features), parameters.variant == "bernoulli"
    weights = np.zeros((features.shape[1], targets.shape[1]), dtype=np.float32)
    bias = np.zeros(targets.shape[1], dtype=np.float32)
    for intent in np.flatnonzero(targets.any(axis=0)):
        target = targets[:, intent]
        present = estimator(parameters).fit(counts, target, balance(target)).feature_log_prob_
        absent = np.log1p(-np.exp(present)) if binary else np.zeros_like(present)
        weights[:, intent] = np.diff(present - absent, axis=0)[0, :-1]
        bias[intent] = np.diff(absent, axis=0).sum()
    return BayesHead(SparseVectors(problem.lexicon), binary, weights, bias, "identity")


def choose_scale(margins: Floats, targets: Flags) -> tuple[float, float]:
    """The slope and offset that make log-odds honest, since overlapping terms inflate them."""
    signs = np.where(targets, -1.0, 1.0)
    usual = np.log(USUAL_MARGIN / max(np.abs(margins).max(initial=0), USUAL_MARGIN))

    def loss(point: Floats) -> float:
        misfit = np.logaddexp(0, signs * (np.exp(point[0]) * margins + point[1])).sum()
        return float(misfit + (point[0] - usual) ** 2 + (point[1] - HIGHEST_OFFSET) ** 2 / 10)

    bounds = [(-12, 3), (-30, HIGHEST_OFFSET)]
    slope, offset = optimize.minimize(loss, [usual, HIGHEST_OFFSET], bounds=bounds).x.round(3)
    return float(np.exp(slope)), float(offset)


def fit(problem: Problem, held: Ints, parameters: Parameters) -> list[Fit]:
    fits = []
    for plain in fit_by_folds(fit_head, problem, held, parameters):
        slope, offset = choose_scale(plain.held_out, problem.targets[held])
        head = cast(BayesHead, plain.head)
        head = replace(
            head, weights=head.weights * slope, bias=head.bias * slope + offset, link="sigmoid"
        )
        fits.append(Fit(head, sigmoid(plain.held_out * slope + offset)))
    return fits
