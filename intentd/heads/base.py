"""What every kind of head offers."""

from collections.abc import Sequence
from typing import ClassVar, Protocol, Self

from intentd.arrays import Floats, State
from intentd.lexicon import Lexicon
from intentd.text import Words


class Head(Protocol):
    """One binary classifier per intent, as arrays."""

    kind: ClassVar[str]
    """Names this class in stored models, so it never changes."""

    def scores(self, texts: Sequence[Words], vectors: Floats | None) -> Floats:
        """[texts, intents], near 1 for a sure match and near 0 for none.

        `vectors` is [texts, width] from the encoder, or None for a model without one.
        """

    def state(self) -> State: ...

    @classmethod
    def from_state(cls, state: State, lexicon: Lexicon) -> Self: ...
