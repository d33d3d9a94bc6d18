"""What one file, sheet or folder gave. Every format hands its rows to `Found.add`."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import lru_cache

from intentd.errors import DataError
from training.examples import Example
from training.labels import NONE
from training.reading import limits
from training.wording import counted, listed, quoted

_SURROGATE = re.compile("[\ud800-\udfff]")
_TEST_DATA = {"test", "tests", "dev", "valid", "validation", "тест"}


class Basis(Enum):
    """How sure it is that a file holds training data."""

    EXPORT = auto()
    """It has the structure of another tool's files."""
    NAMES = auto()
    """Its columns or keys say so."""
    SHAPE = auto()
    """Only its shape says so, which a lookup table or a settings file may share."""


@dataclass
class Found:
    name: str
    basis: Basis = Basis.EXPORT
    examples: list[Example] = field(default_factory=list)
    declared: dict[str, str] = field(default_factory=dict)
    """Intents that are named, with or without examples, and where."""
    entities: set[str] = field(default_factory=set)
    warnings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    unlabelled: list[Example] = field(default_factory=list)

    def add(self, text: str, names: Sequence[str], place: str) -> None:
        """Take one row. No names means that it is unlabelled; `none` means out of scope."""
        if len(text) > limits.TEXT_CHARACTERS:
            raise DataError(
                f"{place}: the text is over the limit of {limits.TEXT_CHARACTERS:,} characters. "
                "Shorten it, or split it into several examples."
            )
        text = tidy(text)
        labelled, intents = _label(*names)
        if text and labelled:
            self.examples.append(Example(text, intents, place))
        elif text:
            self.unlabelled.append(Example(text, (), place))
        elif labelled:
            self.declare(names, place)
            self.warnings.append(f"{place}: skipped, as the text is empty.")

    def declare(self, names: Iterable[str], place: str) -> None:
        for name in intents_of(names):
            self.declared.setdefault(name, place)

    def settle_unlabelled(self, advice: str = "") -> None:
        """Warn of each row that has no intent, or refuse when so many suggest a misreading."""
        rows, self.unlabelled = self.unlabelled, []
        remedy = 'Name one, or write "none" for an out-of-scope example.'
        if len(rows) * 10 > len(rows) + len(self.examples):
            lines = listed(row.place.rpartition(", ")[2] for row in rows)
            raise DataError(
                f"{self.name}: the intent is empty in {len(rows):,} of "
                f"{counted(len(rows) + len(self.examples), 'row')} ({lines}). {remedy}{advice}"
            )
        self.warnings += [
            f"{row.place}: skipped {quoted(row.text)}, as the intent is empty. {remedy}"
            for row in rows
        ]

    def absorb(self, other: "Found") -> None:
        self.examples += other.examples
        self.declared |= other.declared
        self.entities |= other.entities
        self.warnings += other.warnings
        self.notes += other.notes


def tidy(text: str) -> str:
    """One spelling for what looks the same, and nothing that cannot be written out again."""
    if not text.isascii():
        text = _SURROGATE.sub("\ufffd", text).replace("\ufeff", "").replace("\xa0", " ")
        text = unicodedata.normalize("NFC", text)
    return text.replace("\0", " ").replace("\r\n", "\n").replace("\r", "\n").strip()


def intents_of(names: Iterable[str]) -> tuple[str, ...]:
    distinct = dict.fromkeys(map(tidy, names))
    return tuple(name for name in distinct if name and name.casefold() != NONE)


@lru_cache(maxsize=4096)
def _label(*names: str) -> tuple[bool, tuple[str, ...]]:
    """Whether a row is labelled at all, and its intents. Rows share a few labels."""
    return any(map(tidy, names)), intents_of(names)


def is_test_data(name: str) -> bool:
    """Whether a file, folder or sheet is named as data that must stay out of training."""
    return name.strip().casefold() in _TEST_DATA
