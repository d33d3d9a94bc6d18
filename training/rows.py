"""Put examples in canonical order, and group the near-duplicates that must be held out together."""

import hashlib
import random
import re
import sys
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from intentd.arrays import Flags, Ints
from intentd.errors import DataError
from intentd.text import Words, canonical, words_of
from training.examples import Example

NAME_BREAKS = re.compile(r"[_./-]+|(?<=[a-z])(?=[A-Z])")
NOISE_ROWS = 100
# Mostly short, since that is the nonsense that encoders place next to "yes".
NOISE_LETTERS = (1, 1, 2, 2, 2, 3, 3, 3, 4, 4, 5, 6, 8, 10)
# Texts of these lengths, in words, are near-duplicates if one is the other plus a word.
TWIN_WORDS = range(3, 40)


@dataclass(frozen=True)
class Rows:
    """What an algorithm learns from: the user's examples, then rows made up from them."""

    intents: list[str]
    examples: list[Example]
    """The user's own rows, which come first in every other field."""
    texts: list[str]
    words: list[Words]
    targets: Flags
    """[rows, intents]"""
    groups: Ints
    """Near-duplicates share a number."""

    @property
    def own_texts(self) -> list[str]:
        return self.texts[: len(self.examples)]

    @property
    def own_words(self) -> list[Words]:
        return self.words[: len(self.examples)]

    @property
    def own_targets(self) -> Flags:
        return self.targets[: len(self.examples)]

    def digest(self) -> str:
        digest = hashlib.sha256()
        for text, example in zip(self.own_texts, self.examples, strict=True):
            digest.update(repr((text, example.intents)).encode())
        return digest.hexdigest()[:16]

    def testable(self) -> Flags:
        """The user's rows whose intents keep an example of the user's when they are held out."""
        rows, columns = np.nonzero(self.own_targets)
        pairs = np.unique(np.stack([columns, self.groups[rows]]), axis=1)
        lone = np.bincount(pairs[0], minlength=len(self.intents)) < 2
        testable = np.arange(len(self.texts)) < len(self.examples)
        testable[rows[lone[columns]]] = False
        return testable


def split_words(text: str) -> Words:
    # One string per distinct word: a corpus of documents repeats each many times.
    return list(map(sys.intern, words_of(text)))


def arrange(examples: Sequence[Example]) -> Rows:
    """The same rows whatever the order of the examples, and however often one is repeated."""
    distinct: dict[tuple[str, tuple[str, ...]], Example] = {}
    for example in sorted(examples, key=lambda example: example.text):
        intents = tuple(sorted(set(example.intents)))
        if text := canonical(example.text):
            distinct.setdefault((text, intents), Example(example.text, intents, example.place))
    keys = sorted(distinct)
    names = sorted({name for _, intents in keys for name in intents})
    if not names:
        raise DataError("The data has no example of any intent. Give each intent a few phrases.")
    own = [distinct[key] for key in keys]
    seen = {text for text, _ in keys}
    # An intent's name is one more example of it, and random letters are examples of nothing.
    made_up = [(canonical(NAME_BREAKS.sub(" ", name)), (name,)) for name in names]
    made_up = [(text, intents) for text, intents in made_up if any(map(str.isalpha, text))]
    keys += [key for key in made_up if key[0] not in seen]
    words = [split_words(text) for text, _ in keys]
    nonsense = noise(set(chain.from_iterable(words)), NOISE_ROWS, seed=0)
    words += map(split_words, nonsense)
    texts = [text for text, _ in keys] + nonsense
    labels = [intents for _, intents in keys] + [()] * len(nonsense)
    return Rows(names, own, texts, words, target_matrix(labels, names), twin_groups(words, labels))


def target_matrix(labels: Sequence[Sequence[str]], intents: Sequence[str]) -> Flags:
    """[labels, intents], true where a row's label names the intent."""
    columns = {name: column for column, name in enumerate(intents)}
    targets = np.zeros((len(labels), len(intents)), dtype=bool)
    for row, label in zip(targets, labels, strict=True):
        row[[columns[name] for name in label]] = True
    return targets


def noise(known: set[str], count: int, seed: int) -> list[str]:
    """Keyboard mashing in the data's own alphabet, with none of its words."""
    frequency = Counter(letter for word in sorted(known) for letter in word if letter.isalpha())
    letters = [letter for letter, _ in frequency.most_common(33)]
    if len(letters) < 10:
        return []
    draw = random.Random(seed)
    texts = (
        " ".join(
            "".join(draw.choices(letters, k=draw.choice(NOISE_LETTERS))) for _ in range(length)
        )
        for length in draw.choices((1, 1, 1, 1, 2, 3), k=count)
    )
    distinct = dict.fromkeys(map(canonical, texts))
    return [text for text in distinct if text and known.isdisjoint(words_of(text))]


def twin_groups(texts: Sequence[Words], labels: Sequence[tuple[str, ...]]) -> Ints:
    """Texts with the same words, or the same label and one word more, share a group."""
    groups = np.empty(len(texts), dtype=np.int64)
    same: dict[int, int] = {}
    shorter: dict[tuple[int, tuple[str, ...]], int] = {}
    for row in sorted(range(len(texts)), key=lambda row: len(set(texts[row]))):
        # A set of words as the sum of their hashes, so that taking one away is a subtraction.
        hashes = list(map(hash, dict.fromkeys(texts[row])))
        whole = sum(hashes)
        group = same.get(whole)
        if group is None and len(hashes) in TWIN_WORDS:
            twins = (shorter.get((whole - word, labels[row])) for word in hashes)
            group = next((twin for twin in twins if twin is not None), None)
        if group is None:
            # Only a group's first text takes members, so groups do not chain.
            group = shorter[whole, labels[row]] = row
        groups[row] = same[whole] = group
    return groups
