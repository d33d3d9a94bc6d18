"""One reader for every file that holds labelled phrases."""

import csv
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from intentd.errors import DataError
from training.examples import Example
from training.sheets import unescape


@dataclass(frozen=True)
class ReadOptions:
    text_column: str | None = None
    intent_column: str | None = None
    sheet: str | None = None
    encoding: str | None = None
    rename: Mapping[str, str] = field(default_factory=dict)


@dataclass
class Dataset:
    examples: list[Example]
    warnings: list[str]


def read_examples(paths: Sequence[Path], options: ReadOptions = ReadOptions()) -> Dataset:  # noqa: B008
    """Read every example in these files."""
    csv.field_size_limit(2**24)
    examples = []
    for path in paths:
        if not path.is_file():
            raise DataError(f"{path}: there is no such file.")
        with path.open(encoding=options.encoding or "utf-8-sig", newline="") as stream:
            rows = csv.DictReader(stream)
            for row in rows:
                text, label = (
                    row.get(options.text_column or "text"),
                    row.get(options.intent_column or "intent"),
                )
                if text is None or label is None:
                    raise DataError(f"{path}: the columns text and intent are needed.")
                names = label.split("+") if all(label.split("+")) else [label]
                names = [options.rename.get(name, name) for name in names]
                intents = tuple(name for name in names if name.lower() != "none")
                examples.append(Example(unescape(text), intents, f"{path}, line {rows.line_num}"))
    if not examples:
        raise DataError(f"{paths[0]}: no examples were found.")
    return Dataset(examples, [])
