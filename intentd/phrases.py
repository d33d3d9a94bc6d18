"""Find the known phrases of many texts at once.

Each word has a number, and a phrase's key is a weighted sum of its words' numbers. So a batch takes
a few array operations, where a dictionary would miss the processor's cache for every phrase.
"""

from collections.abc import Sequence
from itertools import repeat
from typing import NamedTuple

import numpy as np

from intentd.arrays import Ints
from intentd.text import Words

# Stands for the word that a pair skips.
GAP = ""
# Follows each text, so that no known phrase reaches into the next. No word is spelled so.
MARGIN = " "
# The numbers of a gap, which adds nothing to a key, and of any word that is in no phrase.
NOTHING, STRANGER = 0, 1
# The weight of each place is a power of this. Sums wrap at 64 bits, so keys spread evenly, and two
# phrases share one about once in 10^19.
BASE = 0x9E3779B97F4A7C15
# A hit is one number: its text's row times this, plus its phrase's place.
ROW = 1 << 32
# For this few, a plain search costs less than the calls that would shorten it.
FEW_KEYS = 100

Shape = tuple[int, ...]
"""Where a kind of phrase has its words. A pair with one word between them is (0, 2)."""


class FoundPhrases(NamedTuple):
    places: Ints
    """Text by text, where each of its known phrases stood in the list that was indexed."""
    edges: Ints
    """[texts + 1]: where each text's `places` start."""
    unknown: Ints
    """[texts]: how many other phrases it has."""


class KeyTable:
    """Sorted keys, with the place to start looking for each value of their leading bits."""

    def __init__(self, keys: Ints) -> None:
        self._places = keys.argsort()
        # The last key keeps every search within the array.
        self._keys = np.append(keys[self._places], np.uint64(2**64 - 1))
        bits = len(self._keys).bit_length() + 2
        self._shift = np.uint64(64 - bits)
        floors = np.arange(1 << bits, dtype=np.uint64) << self._shift
        self._starts = self._keys.searchsorted(floors).astype(np.int32)

    def find(self, keys: Ints) -> tuple[Ints, Ints]:
        """Which of these keys are in the table, and where they stood in the array that made it."""
        if len(keys) <= FEW_KEYS:
            nearest: Ints = self._keys.searchsorted(keys)
        else:
            nearest = self._starts.take((keys >> self._shift).view(np.int64))
            behind = (self._keys.take(nearest) < keys).nonzero()[0]
            nearest[behind] = self._keys.searchsorted(keys[behind])
        known = (self._keys.take(nearest) == keys).nonzero()[0]
        return known, self._places.take(nearest[known])


class PhraseIndex:
    def __init__(self, phrases: Sequence[str], shapes: Sequence[Shape], repeats: bool) -> None:
        """Phrases are words joined by spaces. With `repeats`, one is found each time it occurs."""
        self._repeats = repeats
        self._reaches = np.array([shape[-1] for shape in shapes], dtype=np.intp)[:, None]
        span = int(self._reaches.max(initial=0)) + 1
        powers = np.cumprod(np.full(span, BASE, dtype=np.uint64))
        self._weights = np.zeros((span, len(shapes)), dtype=np.uint64)
        for kind, shape in enumerate(shapes):
            self._weights[shape, kind] = powers[list(shape)]
        # Gaps fill each phrase up to the longest one's length.
        words = [word for phrase in phrases for word in (phrase + " " * span).split(" ")[:span]]
        self._numbers = {word: at for at, word in enumerate(dict.fromkeys(words), STRANGER + 1)}
        self._numbers[GAP] = NOTHING
        self._table = KeyTable(self._numbered(words).reshape(-1, span) @ powers)
        self._margin = [MARGIN] * span

    def _numbered(self, words: Words) -> Ints:
        numbers = map(self._numbers.get, words, repeat(STRANGER))
        return np.fromiter(numbers, np.uint64, len(words))

    def find(self, texts: Sequence[Words]) -> FoundPhrases:
        span, kinds = self._weights.shape
        words: Words = []
        for text in texts:
            words += text
            words += self._margin
        # A view of the `span` numbers from each word on. `sliding_window_view` is much slower.
        count = max(len(words) - span, 0)
        windows: Ints = np.ndarray((count, span), np.uint64, self._numbered(words), strides=(8, 8))
        known, places = self._table.find((windows @ self._weights).ravel())
        lengths = np.fromiter(map(len, texts), np.intp, len(texts))
        offsets = np.arange(0, (len(texts) + 1) * ROW, ROW, dtype=np.int64)
        hits = offsets[:-1].repeat((lengths + span) * kinds)[known] + places
        hits.sort()
        edges = hits.searchsorted(offsets)
        totals = np.add.reduce(np.maximum(lengths - self._reaches, 0), axis=0)
        unknown = totals - (edges[1:] - edges[:-1])
        if not self._repeats and len(again := (hits[1:] == hits[:-1]).nonzero()[0]):
            hits[again] = -1
            hits = hits[hits >= 0]
            edges = hits.searchsorted(offsets)
        return FoundPhrases(hits & (ROW - 1), edges, unknown)
