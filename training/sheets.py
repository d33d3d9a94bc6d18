"""CSV that people open in a spreadsheet, where every phrase must stay text.

A cell that a spreadsheet would run as a formula gets a leading apostrophe. So does a cell that
already looks escaped, which makes the escape reversible: the reader takes exactly one off.
"""

import csv
import re
from collections.abc import Iterable, Sequence
from typing import TextIO

_FORMULA = re.compile(r"'*\s*[=+\-@＝＋－＠]")


def escape(cell: str) -> str:
    return f"'{cell}" if _FORMULA.match(cell) else cell


def unescape(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def write_sheet(stream: TextIO, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Write a table, escaping its strings.

    Open a file with `newline=""`, and with `encoding="utf-8-sig"` if it is meant for Excel, which
    otherwise takes it for a legacy code page.
    """
    writer = csv.writer(stream)
    writer.writerow(header)
    writer.writerows([escape(c) if isinstance(c, str) else c for c in row] for row in rows)
