"""Mend typos from the bot's own vocabulary.

An encoder reads "cancle" as unrelated pieces, and one changed letter breaks most of a short word's
n-grams. So a word that neither the examples nor the encoder know is read as the example word that
is one slip away, if there is one.
"""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache, partial

from intentd.encoder import Encoder, token_ids
from intentd.text import WORD, Words

SHORTEST_WORD = 4
# "wont" is not "want".
NEGATION = re.compile("(do|does|did|wo|ca|is|was|are|were|has|have|had|[cw]ould|should|ai)nt")
# The commonest words only, which bounds the index.
MOST_TARGETS = 10_000
CACHE_SIZE = 20_000


def shortened(word: str) -> Iterator[int]:
    """The word, and the word without each letter but the first, which typists seldom get wrong.

    Each is given as its hash, which takes a third of the memory.
    """
    yield hash(word)
    for at in range(1, len(word)):
        yield hash(word[:at] + word[at + 1 :])


def one_slip_apart(typed: str, meant: str) -> bool:
    """One letter added, dropped or changed, or two swapped."""
    at = next(
        (at for at, pair in enumerate(zip(typed, meant, strict=False)) if len(set(pair)) > 1), None
    )
    if at is None:
        return abs(len(typed) - len(meant)) == 1
    typed, meant = typed[at:], meant[at:]
    swapped = typed[1::-1] + typed[2:]
    return meant in (typed[1:], meant[0] + typed, meant[0] + typed[1:], swapped)


def respell(
    index: dict[int, int], targets: Sequence[str], encoder: Encoder | None, word: str
) -> str:
    if len(word) < SHORTEST_WORD or not word.isalpha() or NEGATION.fullmatch(word):
        return word
    ranks = sorted({index[form] for form in shortened(word) if form in index})
    meant = next((targets[rank] for rank in ranks if one_slip_apart(word, targets[rank])), word)
    # A word that the encoder has whole is a real one. Without an encoder, short words are too
    # often real.
    real = len(token_ids(encoder.tokenizer, word)) == 1 if encoder else len(word) == SHORTEST_WORD
    return word if real else meant


class Speller:
    def __init__(self, vocabulary: Sequence[str], encoder: Encoder | None) -> None:
        """`vocabulary` is the examples' words, commonest first."""
        self.vocabulary = vocabulary
        self.known = frozenset(vocabulary)
        targets = [
            word
            for word in vocabulary[:MOST_TARGETS]
            if len(word) >= SHORTEST_WORD and word.isalpha()
        ]
        index = {
            form: rank
            for rank in reversed(range(len(targets)))
            for form in shortened(targets[rank])
        }
        self._respell = lru_cache(CACHE_SIZE)(partial(respell, index, targets, encoder))

    def word(self, word: str) -> str:
        return word if word in self.known else self._respell(word)

    def mend(self, text: str, words: Words) -> tuple[str, Words]:
        """A canonical text and its words, with typos replaced in both."""
        if self.known.issuperset(words) or (mended := list(map(self.word, words))) == words:
            return text, words
        return WORD.sub(lambda found: self.word(found[0]), text), mended
