"""A two-layer network over the bag of terms, with a sigmoid output per intent."""

from functools import partial
from typing import ClassVar

import numpy as np
from pydantic import Field
from sklearn.neural_network import MLPClassifier

from intentd.arrays import Floats
from intentd.heads.network import NetworkHead
from training.algorithms.folds import fit_by_folds
from training.algorithms.linear import bounded_effort, linear_head
from training.algorithms.parameters import FeatureParameters, SearchSpace, Vocabulary
from training.algorithms.problem import Problem, with_none

BATCH_ROWS = 128
# A small data set has few batches in an epoch, so it gets more epochs.
FEWEST_STEPS = 60


class Parameters(FeatureParameters):
    search: ClassVar[SearchSpace] = {
        "hidden": (100, 200, 400),
        "epochs": (5, 10, 20),
        "penalty": (0.0001, 0.001, 0.01),
    }

    hidden: int = Field(default=100, ge=1, le=2_000)
    epochs: int = Field(default=10, ge=1, le=1_000)
    learning_rate: float = Field(default=0.01, gt=0, le=1)
    penalty: float = Field(default=0.0001, ge=0, le=100)
    # Every step updates every term's weights.
    vocabulary: Vocabulary = 20_000


def estimator(parameters: Parameters, rows: int) -> MLPClassifier:
    epochs = max(parameters.epochs, FEWEST_STEPS // -(-rows // BATCH_ROWS))
    return MLPClassifier(
        (parameters.hidden,),
        alpha=parameters.penalty,
        batch_size=min(BATCH_ROWS, rows),
        learning_rate_init=parameters.learning_rate,
        max_iter=epochs,
        n_iter_no_change=epochs,
        random_state=0,
    )


def fit_head(problem: Problem, view: Floats | None, parameters: Parameters) -> NetworkHead:
    features, targets = problem.table(view)
    # With two columns or more, scikit-learn gives each its own sigmoid.
    with bounded_effort():
        model = estimator(parameters, len(targets)).fit(features, with_none(targets))
    return NetworkHead(
        linear_head(problem.lexicon, model.coefs_[0], model.intercepts_[0], "identity"),
        np.ascontiguousarray(model.coefs_[1][:, :-1]),
        model.intercepts_[1][:-1],
    )


fit = partial(fit_by_folds, fit_head)
