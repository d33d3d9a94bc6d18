"""One random forest per intent."""

from typing import ClassVar

import numpy as np
from pydantic import Field
from sklearn.ensemble import RandomForestClassifier

from intentd.arrays import Floats, Ints
from intentd.heads.trees import TreesHead
from training.algorithms.folds import fit_by_folds
from training.algorithms.growing import Count, Tree, TreeParameters, draw, export, grow
from training.algorithms.parameters import SearchSpace
from training.algorithms.problem import Fit, Problem


class Parameters(TreeParameters):
    search: ClassVar[SearchSpace] = {
        "trees": (50, 100),
        "leaf_size": (1, 2),
        "features": ("auto", 300, 3_000),
    }

    trees: int = Field(default=50, ge=1, le=2_000)
    leaf_size: int = Field(default=1, ge=1, le=10_000)
    features: Count = None
    rivals: int = Field(default=600, ge=0, le=1_000_000)
    out_of_bag: bool = False
    """Score each row by the trees that did not draw it, in place of folds."""


def estimator(parameters: Parameters) -> RandomForestClassifier:
    return RandomForestClassifier(
        parameters.trees,
        max_depth=parameters.depth,
        min_samples_leaf=parameters.leaf_size,
        max_features="log2",
        random_state=0,
    )


def out_of_bag(model: RandomForestClassifier, values: Floats, drawn_from: Ints) -> Floats:
    """Each row's mean score from the trees that did not draw it.

    scikit-learn's own figure covers only the rows `drawn_from`, and not those that no tree saw.
    """
    votes, voters = np.zeros(len(values)), np.zeros(len(values))
    for tree, drawn in zip(model.estimators_, model.estimators_samples_, strict=True):
        unseen = np.ones(len(values), dtype=bool)
        unseen[drawn_from[drawn]] = False
        votes += unseen * (1 - tree.predict_proba(values, check_input=False)[:, 0])
        voters += unseen
    return votes / np.maximum(voters, 1)


def fit_head(
    problem: Problem, view: Floats | None, parameters: Parameters, unseen: Floats | None = None
) -> TreesHead:
    """`unseen`, if given, is filled with the [rows, intents] out-of-bag scores."""
    features, targets = problem.table(view)

    def grow_intent(intent: int) -> list[Tree]:
        sample = draw(features, targets, intent, parameters)
        model = estimator(parameters).fit(sample.values, sample.target)
        if unseen is not None:
            values = features[:, sample.columns].toarray()
            unseen[:, intent] = out_of_bag(model, values, sample.rows)[: len(unseen)]
        return [export(tree, sample) for tree in model.estimators_]

    return grow(problem.lexicon, features, targets.shape[1], grow_intent)


def fit(problem: Problem, held: Ints, parameters: Parameters) -> list[Fit]:
    if not parameters.out_of_bag:
        return fit_by_folds(fit_head, problem, held, parameters)
    unseen = np.empty(problem.targets.shape, dtype=np.float32)
    return [
        Fit(fit_head(problem, view, parameters, unseen), unseen[held]) for view in problem.views
    ]
