"""One decision tree per intent."""

from functools import partial
from typing import ClassVar

import numpy as np
from sklearn.tree import DecisionTreeClassifier

from intentd.arrays import Floats
from intentd.heads.trees import TreesHead
from training.algorithms.folds import fit_by_folds
from training.algorithms.growing import Count, Tree, TreeParameters, draw, export, grow
from training.algorithms.parameters import SearchSpace
from training.algorithms.problem import Problem

# Mixed leaves give graded scores, which rank intents better. A small intent cannot fill them.
EXAMPLES_PER_LEAF_ROW, LARGEST_LEAF = 12, 30


class Parameters(TreeParameters):
    search: ClassVar[SearchSpace] = {"leaf_size": ("auto", 1, 3, 8, 20), "depth": ("auto", 6, 12)}

    leaf_size: Count = None
    """The fewest rows in a leaf. None sets it by the intent's size."""


def estimator(parameters: Parameters, examples: int) -> DecisionTreeClassifier:
    usual = int(np.clip(examples // EXAMPLES_PER_LEAF_ROW, 1, LARGEST_LEAF))
    return DecisionTreeClassifier(
        criterion="entropy",
        max_depth=parameters.depth,
        min_samples_leaf=parameters.leaf_size or usual,
        random_state=0,
    )


def fit_head(problem: Problem, view: Floats | None, parameters: Parameters) -> TreesHead:
    features, targets = problem.table(view)

    def grow_intent(intent: int) -> list[Tree]:
        sample = draw(features, targets, intent, parameters)
        model = estimator(parameters, int(sample.target.sum())).fit(sample.values, sample.target)
        return [export(model, sample)]

    return grow(problem.lexicon, features, targets.shape[1], grow_intent)


fit = partial(fit_by_folds, fit_head)
