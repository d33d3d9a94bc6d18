"""From [texts, outputs] margins to scores."""

from collections.abc import Callable

import numpy as np

from intentd.arrays import Floats


def identity(margins: Floats) -> Floats:
    return margins


def sigmoid(margins: Floats) -> Floats:
    # Unlike the form with tanh, this keeps very low scores apart, and so keeps their order.
    scores: Floats = 1 / (1 + np.exp(-np.maximum(margins, -80)))
    return scores


def softmax(margins: Floats) -> Floats:
    """The last output is "none of these", which takes its share and gets no score."""
    weights = np.exp(margins - margins.max(axis=1, keepdims=True))
    scores: Floats = weights[:, :-1] / weights.sum(axis=1, keepdims=True)
    return scores


# Stored models use these names, so they never change.
LINKS: dict[str, Callable[[Floats], Floats]] = {
    "identity": identity,
    "sigmoid": sigmoid,
    "softmax": softmax,
}
