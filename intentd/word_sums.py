"""Add up a vector for each word of a text, computing each word's vector once."""

from collections.abc import Callable, Collection, Sequence

import numpy as np

from intentd.arrays import Floats

CACHE_BYTES = 20 << 20
ENTRY_BYTES = 250
# Words added in one step, which bounds the memory that a document takes.
STEP = 1_024
FLOAT = np.dtype(np.float32)
ONES = np.ones(STEP, FLOAT)


class RecentVectors(dict[str, bytes]):
    """Keeps two generations of words. A hit is one look-up, where `lru_cache` also relinks."""

    def __init__(self, vector_of: Callable[[str], Floats], capacity: int) -> None:
        self._vector_of = vector_of
        self._generation = capacity // 2
        self._older: dict[str, bytes] = {}

    def __missing__(self, word: str) -> bytes:
        vector = self._older.get(word) or self._vector_of(word).astype(FLOAT, copy=False).tobytes()
        if len(self) >= self._generation:
            self._older = self.copy()
            self.clear()
        self[word] = vector
        return vector


class WordSums:
    """Vectors are kept as bytes, which join several times as fast as arrays stack."""

    def __init__(self, vector_of: Callable[[str], Floats], width: int) -> None:
        self.width = width
        capacity = CACHE_BYTES // (4 * width + ENTRY_BYTES)
        self._row = RecentVectors(vector_of, capacity).__getitem__

    def __call__(self, texts: Sequence[Collection[str]]) -> Floats:
        """[texts, width]"""
        width, row_of = self.width, self._row
        sums = np.empty((len(texts), width), dtype=np.float32)
        for row, words in enumerate(texts):
            if (count := len(words)) <= STEP:
                vectors: Floats = np.ndarray((count, width), FLOAT, b"".join(map(row_of, words)))
                ONES[:count].dot(vectors, sums[row])
            else:
                listed = list(words)
                sums[row] = self([listed[at : at + STEP] for at in range(0, count, STEP)]).sum(
                    axis=0
                )
        return sums
