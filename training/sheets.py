"""CSV that people open in a spreadsheet, where every phrase must stay text.

A cell that a spreadsheet would take for a formula or an error gets a leading apostrophe. So does
a cell that already looks escaped, which makes the escape reversible: the reader takes one off.
"""

import csv
import re
from collections.abc import Iterable, Sequence
from typing import TextIO

ERROR_VALUE = re.compile(r"#(N/A|NAME\?|REF!|VALUE!|ERROR!|Н/Д|ИМЯ\?|ССЫЛКА!|ЗНАЧ!)")
"""What a spreadsheet shows in place of a formula that failed."""
_FORMULA = re.compile(rf"'*\s*([=+\-@＝＋－＠]|{ERROR_VALUE.pattern}\Z)")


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
