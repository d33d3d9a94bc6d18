"""CSV and TSV text as a grid, with whichever separator the file uses."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice

from intentd.errors import DataError
from training.reading import limits
from training.reading.options import ReadOptions
from training.reading.tables import Row, Table, find_header

_SEPARATORS = "\t;,|"
_EXCEL_HINT = re.compile(r'"?sep=([^\w\s"]|\t)"?[,;\s]*', re.IGNORECASE)
_SAMPLE_ROWS = 200


def parse_delimited(name: str, title: str, text: str, options: ReadOptions) -> Table:
    csv.field_size_limit(limits.FILE_BYTES)
    lines = [line + "\n" for line in text.split("\n")]
    if hint := _EXCEL_HINT.fullmatch(lines[0]):
        separator, lines[0] = hint[1], "\n"
    else:
        separator = max(_SEPARATORS, key=lambda s: _fitness(name, lines, s, options))
    return Table(name, title, list(_rows(name, lines, separator)), unit="line")


def _fitness(
    name: str, lines: Sequence[str], separator: str, options: ReadOptions
) -> tuple[bool, int]:
    """A separator that reveals a header wins; then the one that cuts most rows alike."""
    rows: list[Row] = []
    with suppress(DataError):
        rows.extend(islice(_rows(name, lines, separator), _SAMPLE_ROWS))
    widths = Counter(len(row.cells) for row in rows if len(row.cells) > 1)
    return find_header(rows, options) is not None, max(widths.values(), default=0)


def _rows(name: str, lines: Sequence[str], separator: str) -> Iterator[Row]:
    # Strict, because the lenient parser lets one unclosed quote swallow the rows after it.
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    while True:
        start = reader.line_num
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error:
            if reader.line_num > start + 1 or lines[start].count('"') % 2:
                raise DataError(
                    f"{name}, line {start + 1}: a quote opens here and is not closed. "
                    'Close it, or write a quote inside a quoted phrase twice: "".'
                ) from None
            cells = _hand_typed(lines[start], separator)
        if "".join(cells).strip():
            yield Row(start + 1, cells)


def _hand_typed(line: str, separator: str) -> list[str]:
    """A line such as `"Dune" in stock?,books`, whose quotes belong to the phrase."""
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    typed = [cell.strip() for cell in line.split(separator)]
    if len(typed) != len(cells):
        return cells
    return [re.sub(r'^"(.*)"$', r"\1", cell) for cell in typed]
