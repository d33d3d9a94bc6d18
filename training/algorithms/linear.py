"""What the linear algorithms share: one scikit-learn model per intent, folded into one head."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from intentd.arrays import Floats
from intentd.heads.linear import LinearHead
from intentd.lexicon import Lexicon, Projection
from training.algorithms.problem import Problem

ABSENT = -10.0
"""The margin of an intent that has no example in a fold."""


@contextmanager
def bounded_effort() -> Iterator[None]:
    """A solver may stop at its limit of passes. Held-out scores say how good the result is."""
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        yield


def linear_head(lexicon: Lexicon, weights: Floats, bias: Floats, link: str) -> LinearHead:
    """`weights` is [terms + width, outputs]."""
    weights = weights.astype(np.float32, copy=False)
    lexical = Projection.fold(lexicon, weights[: lexicon.size])
    return LinearHead(lexical, weights[lexicon.size :].copy(), bias.astype(np.float32), link)


def one_vs_rest(model: Any, problem: Problem, view: Floats | None) -> tuple[Floats, Floats]:
    """The [terms + width, intents] weights and the biases of a liblinear model.

    Intents are fitted in turn. liblinear has one random generator for the whole process, so
    threads would make each training differ from the last.
    """
    features, targets = problem.table(view)
    features = features.astype(np.float64)
    weights = np.zeros((features.shape[1], targets.shape[1]), dtype=np.float32)
    bias = np.full(targets.shape[1], ABSENT)
    with bounded_effort():
        for intent in np.flatnonzero(targets.any(axis=0)):
            model.fit(features, targets[:, intent])
            weights[:, intent], bias[intent] = model.coef_[0], model.intercept_[0]
    return weights, bias
