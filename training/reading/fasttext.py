"""fastText: a line is a text with one or more `__label__NAME` words, usually at the front."""

import re

from training.reading.found import Found
from training.reading.source import Source

_LABEL = re.compile(r"(?<!\S)__label__(\S*)\s*")


def recognises(source: Source, within_lines: int) -> bool:
    first_lines = source.text.lstrip().split("\n", within_lines)[:within_lines]
    return any(_LABEL.search(line) for line in first_lines)


def read(source: Source) -> Found:
    found = Found(source.name)
    for number, line in enumerate(source.text.split("\n"), start=1):
        found.add(_LABEL.sub("", line), _LABEL.findall(line), source.place(number))
    return found
