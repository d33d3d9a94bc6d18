"""Word, phrase and character features.

A text's vector is the sum of its words' vectors and its phrases' vectors, divided by the root of
the sum of their squared lengths. Because that is a sum, a linear model folds into one row per word,
and scoring a text is adding a few rows.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from itertools import pairwise, repeat
from typing import Literal, Self

import numpy as np

from intentd.arrays import Floats, Ints, State
from intentd.phrases import GAP, PhraseIndex, Shape
from intentd.text import Words
from intentd.word_sums import WordSums

DIGIT = re.compile(r"\d")
# Normalised text has no tabs, so this keeps a character n-gram apart from the word that it spells.
CHARACTER_MARK = "\t"
WORD_WEIGHT = 0.45
PHRASE_WEIGHT = 0.35


@dataclass(frozen=True)
class TermRules:
    """Which terms a text has."""

    weighting: Literal["tfidf", "count", "indicator"] = "tfidf"
    word_ngrams: tuple[int, int] = (1, 2)
    char_ngrams: tuple[int, int] = (2, 5)

    def counted(self, terms: list[str]) -> Collection[str]:
        """Only `count` lets a repeated term weigh more."""
        return terms if self.weighting == "count" else dict.fromkeys(terms)

    def word_terms(self, word: str) -> list[str]:
        """The word itself and its character n-grams. In those, all digits are alike."""
        shape = f" {DIGIT.sub('0', word)} "
        shortest, longest = self.char_ngrams
        grams = dict.fromkeys(
            CHARACTER_MARK + shape[start : start + size]
            for size in range(max(shortest, 1), longest + 1)
            for start in range(len(shape) - size + 1)
        )
        return [word, *grams] if self.word_ngrams[0] == 1 else list(grams)

    def shapes(self) -> list[Shape]:
        """Runs of words, and pairs with one word between them."""
        shortest, longest = self.word_ngrams
        shapes = [tuple(range(size)) for size in range(max(shortest, 2), longest + 1)]
        if shortest <= 2 <= longest:
            shapes.insert(1, (0, 2))
        return shapes

    def phrases(self, words: Words) -> Iterator[str]:
        for shape in self.shapes():
            parts = (words[at:] if at in shape else repeat(GAP) for at in range(shape[-1] + 1))
            yield from map(" ".join, zip(*parts, strict=False))


class Lexicon:
    """The terms seen in training. Columns run: word terms, then phrases."""

    def __init__(self, rules: TermRules, terms: list[str], first_phrase: int, rarity: Floats):
        """`rarity` weighs each term, and has one more entry at the end for any unknown term."""
        self.rules = rules
        self.columns = {term: column for column, term in enumerate(terms)}
        self.size = len(terms)
        self.first_phrase = first_phrase
        self.rarity = rarity
        self.phrases = PhraseIndex(terms[first_phrase:], rules.shapes(), rules.weighting == "count")
        self.phrase_values = rarity[first_phrase:] * np.float32(PHRASE_WEIGHT)
        """In the order of `phrases`, and then that of any unknown one."""

    def word_vector(self, word: str) -> tuple[Ints, Floats, float]:
        """Columns, values and squared length.

        Unknown terms have no column but add to the length, so unfamiliar text scores low.
        """
        terms = self.rules.word_terms(word)
        columns = np.array([self.columns.get(term, self.size) for term in terms], dtype=np.int32)
        # A long word has more n-grams but no more say.
        values = self.rarity[columns] / np.float32(max(len(terms), 1) ** 0.5)
        if terms and terms[0] == word:
            whole = self.rarity[columns[0]]
            values *= whole > 0  # A word dropped for being too frequent takes its n-grams along.
            values[0] = whole * WORD_WEIGHT
        known = columns < self.size
        return columns[known], values[known], float(values @ values)

    def state(self) -> State:
        return {
            "rules": {
                name: list(value) if isinstance(value, tuple) else value
                for name, value in asdict(self.rules).items()
            },
            "terms": "\n".join(self.columns),
            "first_phrase": self.first_phrase,
            "rarity": self.rarity,
        }

    @classmethod
    def from_state(cls, state: State) -> Self:
        stored = state["rules"]
        rules = TermRules(
            stored["weighting"], tuple(stored["word_ngrams"]), tuple(stored["char_ngrams"])
        )
        terms = state["terms"].split("\n") if state["terms"] else []
        return cls(rules, terms, state["first_phrase"], state["rarity"])


def folded_word(lexicon: Lexicon, table: Floats, word: str) -> Floats:
    """A word's squared length, then its vector times the table."""
    columns, values, squared = lexicon.word_vector(word)
    row = np.empty(1 + table.shape[1], dtype=np.float32)
    row[0] = squared
    row[1:] = values @ table[columns]
    return row


class Projection:
    """Multiplies texts' vectors by a table of weights, without building the vectors."""

    def __init__(self, lexicon: Lexicon, words: Floats, phrases: Floats) -> None:
        """Takes the tables as `fold` lays them out."""
        self.lexicon = lexicon
        self.words = words
        self.phrases = phrases
        self.word_sums = WordSums(partial(folded_word, lexicon, words), 1 + words.shape[1])

    @classmethod
    def fold(cls, lexicon: Lexicon, weights: Floats, word_only: Floats | None = None) -> Self:
        """`weights` is [terms, outputs]. `word_only` adds outputs that phrases play no part in."""
        split = lexicon.first_phrase
        words = weights[:split] if word_only is None else np.hstack([weights[:split], word_only])
        values = lexicon.phrase_values
        phrases = np.zeros((len(values), 1 + weights.shape[1]), dtype=np.float32)
        phrases[:, 0] = values**2
        phrases[:-1, 1:] = weights[split:] * values[:-1, None]
        return cls(lexicon, np.ascontiguousarray(words, dtype=np.float32), phrases)

    def __call__(self, texts: Sequence[Words]) -> Floats:
        """[texts, outputs]"""
        lexicon = self.lexicon
        sums = self.word_sums(list(map(lexicon.rules.counted, texts)))
        found = lexicon.phrases.find(texts)
        rows = self.phrases.take(found.places, axis=0)
        ones = np.ones(len(rows), dtype=np.float32)
        added = np.empty((len(texts), rows.shape[1]), dtype=np.float32)
        for total, (start, end) in zip(added, pairwise(found.edges.tolist()), strict=True):
            ones[start:end].dot(rows[start:end], total)
        added[:, 0] += found.unknown * self.phrases[-1, 0]
        sums[:, : rows.shape[1]] += added
        projected: Floats = sums[:, 1:] / np.sqrt(sums[:, :1] + 1e-12)
        return projected

    def state(self) -> State:
        return {"words": self.words, "phrases": self.phrases}

    @classmethod
    def from_state(cls, state: State, lexicon: Lexicon) -> Self:
        return cls(lexicon, state["words"], state["phrases"])
