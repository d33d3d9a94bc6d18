"""Turn a message into the canonical text and the words that every feature is built from."""

import re
import unicodedata
from collections.abc import Iterator

import regex

Words = list[str]

# Longer runs are cut, which bounds what one word can cost and what the word caches can hold.
LONGEST_WORD = 40
# Skin tones, variation selectors, zero-width marks and Cyrillic stress accents change no meaning.
INVISIBLE = r"\p{Cf}\p{Emoji_Modifier}\p{Variation_Selector}"
IGNORED = regex.compile(rf"[{INVISIBLE}]|(?<=\p{{Cyrillic}})\u0301")
UNPRINTABLE = regex.compile(r"[\p{Cc}\p{Cs}]")
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}"
LETTER = rf"[\w--[_{UNSPACED}]]"
# A word is a run of letters and digits, one symbol, or one character of a script without spaces.
WORD = regex.compile(rf"{LETTER}{{1,{LONGEST_WORD}}}|[{UNSPACED}\p{{S}}]", regex.V1)
# The same for ASCII, three times as fast.
ASCII_WORD = re.compile(rf"[a-z0-9]{{1,{LONGEST_WORD}}}|[$+<=>^`|~]")
TYPED_WORD = regex.compile(rf"[{LETTER}{INVISIBLE}]+|\X", regex.V1)
END_PUNCTUATION = " .!?,;:…。、¡¿"


def normalise(text: str) -> str:
    """One spelling for texts that differ by case, spacing, Unicode form or ё."""
    if not text.isascii():
        text = IGNORED.sub("", unicodedata.normalize("NFKC", text))
    if not text.isprintable():
        # In a chat, a line break ends a clause.
        lines = [line for raw in text.splitlines() if (line := UNPRINTABLE.sub(" ", raw).strip())]
        text = " ".join(
            [f"{line}," if line[-1].isalnum() else line for line in lines[:-1]] + lines[-1:]
        )
    return " ".join(text.casefold().replace("ё", "е").replace("’", "'").split())


def trim(normal: str) -> str:
    """A normalised text without its end punctuation, unless that is all it has."""
    return normal.strip(END_PUNCTUATION) or normal


def canonical(text: str) -> str:
    """The form in which a model sees a text."""
    return trim(normalise(text))


def spelled_words(normal: str) -> Words:
    """The words of a normalised text, without any punctuation."""
    return ASCII_WORD.findall(normal) if normal.isascii() else WORD.findall(normal)


def words_of(normal: str) -> Words:
    """The words of a normalised text. Punctuation counts only when there is nothing else."""
    return spelled_words(normal) or list(dict.fromkeys(normal.replace(" ", "")))


def locate_words(text: str) -> Iterator[tuple[str, int, int]]:
    """Each normalised word of a text as it was typed, with its start and end in that text."""
    for match in TYPED_WORD.finditer(text):
        for word in spelled_words(normalise(match[0])):
            yield word, match.start(), match.end()


def duplicate_key(text: str) -> str:
    """Equal for texts that have the same words."""
    return " ".join(words_of(normalise(text)))
