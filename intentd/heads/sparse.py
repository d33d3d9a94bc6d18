"""Each text's own sparse vector, for heads that are not linear in it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from functools import lru_cache
from typing import Self

import numpy as np

from intentd.arrays import Floats, Ints, State
from intentd.lexicon import Lexicon
from intentd.text import Words

CACHED_WORDS = 20_000


class SparseVectors:
    """Columns are the lexicon's terms, then the encoder's dimensions."""

    def __init__(self, lexicon: Lexicon) -> None:
        self.lexicon = lexicon
        self.word_vector = lru_cache(CACHED_WORDS)(lexicon.word_vector)

    def __call__(
        self, texts: Sequence[Words], vectors: Floats | None
    ) -> Iterator[tuple[Ints, Floats]]:
        """For each text, its distinct columns in order, and their values."""
        places, edges, unknown = self.lexicon.phrases.find(texts)
        for row, words in enumerate(texts):
            columns, values = self.lexical(words, places[edges[row] : edges[row + 1]], unknown[row])
            if vectors is not None:
                columns = np.append(columns, self.lexicon.size + np.arange(vectors.shape[1]))
                values = np.append(values, vectors[row])
            yield columns, values

    def lexical(self, words: Words, phrases: Ints, unknown_phrases: int) -> tuple[Ints, Floats]:
        lexicon = self.lexicon
        weights = lexicon.phrase_values[phrases]
        of_phrases = float(weights @ weights + unknown_phrases * lexicon.phrase_values[-1] ** 2)
        columns, values, squared = zip(
            (lexicon.first_phrase + phrases, weights, of_phrases),
            *map(self.word_vector, lexicon.rules.counted(words)),
            strict=True,
        )
        distinct, places = np.unique(np.concatenate(columns), return_inverse=True)
        sums = np.bincount(places, np.concatenate(values)) / np.sqrt(sum(squared) + 1e-12)
        return distinct, sums.astype(np.float32)


@dataclass(frozen=True)
class SparseHead:
    """The base of a head that reads sparse vectors. Its other fields are stored as they are."""

    vectors: SparseVectors

    def state(self) -> State:
        return {field.name: getattr(self, field.name) for field in fields(self)[1:]}

    @classmethod
    def from_state(cls, state: State, lexicon: Lexicon) -> Self:
        return cls(SparseVectors(lexicon), **state)
