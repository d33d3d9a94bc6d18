"""Training rows, scored by models that did not see them.

The scores come from the heads alone: no row is split into clauses and no typo is mended, as they
are in a served answer. So held-out figures can differ from what `intentd evaluate` measures.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from intentd.arrays import Floats
from training.examples import Example


@dataclass(frozen=True)
class HeldOut:
    """Each example was left out together with its near-duplicates. Repeats count once."""

    intents: list[str]
    examples: Sequence[Example]
    scores: Floats
    """[examples, intents], near 1 for a sure match and near 0 for none."""
    probabilities: Floats
    """The same, calibrated."""
