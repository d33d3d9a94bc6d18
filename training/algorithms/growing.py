"""What `tree` and `forest` share: a small table for each intent, and trees as arrays.

Most rows and terms say nothing about a given intent, and scanning them at every node would take
hours. So each intent's trees see its examples, their nearest rivals, a sample of the rest, and the
features that best tell those apart.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from joblib import Parallel, cpu_count, delayed
from pydantic import Field
from scipy import sparse

from intentd.arrays import Flags, Floats, Ints
from intentd.heads.sparse import SparseVectors
from intentd.heads.trees import LEAF, TreesHead
from intentd.lexicon import Lexicon
from training.algorithms.parameters import Auto, FeatureParameters

RANDOM_RIVALS = 500
FEATURES_PER_EXAMPLE, FEWEST_FEATURES, MOST_FEATURES = 15, 400, 1_500
# Each thread holds a copy of its intent's rows, so this bounds memory on a large machine.
MOST_THREADS = 4

Count = Annotated[Annotated[int, Field(ge=1, le=10_000)] | None, Auto]


class TreeParameters(FeatureParameters):
    depth: Count = None
    """None sets no limit."""
    features: Count = 500
    """How many each intent's trees choose from. None sets it by the intent's size."""
    rivals: int = Field(default=2_000, ge=0, le=1_000_000)
    """How many of the nearest rows of other intents they see, or twice the intent's own if more."""


@dataclass(frozen=True)
class Sample:
    """One intent's table."""

    rows: Ints
    columns: Ints
    values: Floats
    """[rows, columns]"""
    target: Flags


def draw(features: sparse.csr_array, targets: Flags, intent: int, how: TreeParameters) -> Sample:
    target = targets[:, intent]
    nearness = features @ (features.T @ target.astype(np.float32))
    nearness[target] = np.inf
    own = int(target.sum())
    near, far = np.split(np.argsort(-nearness, kind="stable"), [own + max(how.rivals, 2 * own)])
    # The last row is blank.
    far = np.append(np.random.default_rng(0).permutation(far)[:RANDOM_RIVALS], len(target) - 1)
    rows = np.union1d(near, far)
    table, target = features[rows], target[rows]
    spread = table.power(2).sum(axis=0) - table.sum(axis=0) ** 2 / len(rows)
    together = table.T @ (target - target.mean()).astype(np.float32)
    correlation = np.abs(together) / np.sqrt(np.maximum(spread, 0) + 1e-6)
    count = how.features or np.clip(FEATURES_PER_EXAMPLE * own, FEWEST_FEATURES, MOST_FEATURES)
    columns = np.sort(np.argsort(-correlation, kind="stable")[:count])
    return Sample(rows, columns, table[:, columns].toarray(order="F"), target)


@dataclass(frozen=True)
class Tree:
    """Nodes as `TreesHead` lays them out, numbered from this tree's root."""

    columns: Ints
    numbers: Floats
    rights: Ints


def export(model: Any, sample: Sample) -> Tree:
    """scikit-learn grows trees depth first, which puts each left child after its parent."""
    nodes = model.tree_
    inner = nodes.children_left >= 0
    shares = nodes.value[:, 0, 1] if sample.target.any() else 0
    # Rounded down, so that a single-precision value goes the way that it did in training.
    cuts = nodes.threshold.astype(np.float32)
    cuts = np.where(cuts > nodes.threshold, np.nextafter(cuts, -np.inf), cuts)
    return Tree(
        np.where(inner, sample.columns[nodes.feature * inner], LEAF).astype(np.int32),
        np.where(inner, cuts, shares).astype(np.float32),
        nodes.children_right.astype(np.int32),
    )


def grow(
    lexicon: Lexicon,
    features: sparse.csr_array,
    intents: int,
    grow_intent: Callable[[int], Sequence[Tree]],
) -> TreesHead:
    threads = Parallel(min(cpu_count(), MOST_THREADS), require="sharedmem")
    grown = threads(delayed(grow_intent)(intent) for intent in range(intents))
    trees = [tree for of_intent in grown for tree in of_intent]
    roots = np.cumsum([0, *(len(tree.columns) for tree in trees[:-1])], dtype=np.int32)
    return TreesHead(
        SparseVectors(lexicon),
        features.shape[1],
        roots.reshape(intents, -1),
        np.concatenate([tree.columns for tree in trees]),
        np.concatenate([tree.numbers for tree in trees]),
        np.concatenate([tree.rights + root for tree, root in zip(trees, roots, strict=True)]),
    )
