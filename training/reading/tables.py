"""Examples from a grid of cells, however it is laid out."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from intentd.errors import DataError
from training.labels import NONE, split_label
from training.reading.columns import (
    INTENT,
    PLURAL,
    TEXT,
    Columns,
    column_key,
    column_number,
    find_columns,
    missing_columns,
)
from training.reading.found import Basis, Found
from training.reading.options import ReadOptions
from training.reading.source import UnrecognisedError
from training.sheets import ERROR_VALUE, unescape
from training.wording import counted, listed, quoted

HEADER_ROWS = 30
"""How far down a header may stand, below titles and export details."""

_QUOTED_NAME = "'[^']*+'" + '|"[^"]*+"'
_NAME_LIST = re.compile(rf"\[(?:(?:{_QUOTED_NAME})[, ]*+)*+\]")
_REVIEW_SHEET = {"suggested", "confidence", "count"}


class Row(NamedTuple):
    number: int
    cells: Sequence[str]

    def cell(self, column: int) -> str:
        cell = self.cells[column].strip() if column < len(self.cells) else ""
        if cell[:1] not in "#'":
            return cell
        return "" if ERROR_VALUE.fullmatch(cell) else unescape(cell)

    def filled(self) -> list[int]:
        return [column for column, cell in enumerate(self.cells) if cell.strip()]


@dataclass
class Table:
    name: str
    title: str
    """The sheet's name or the file's stem: the intent, when there is a sheet for each."""
    rows: list[Row]
    """Without the empty ones."""
    unit: Literal["row", "line"] = "row"

    def place(self, row: Row) -> str:
        return f"{self.name}, {self.unit} {row.number}"


def read_table(table: Table, options: ReadOptions) -> Found:
    if not table.rows:
        raise UnrecognisedError(f"{table.name}: it is empty.")
    header = find_header(table.rows, options)
    # The names of intents across a sheet may include two such as "question" and "topic".
    if header and (options.layout != "columns" or len(table.rows[header[0]].filled()) == 2):
        return _read_under_header(table, *header, options)
    if options.layout == "columns":
        return _read_column_per_intent(table)
    if options.layout == "sheets":
        return _read_one_intent(table, options)
    return _read_headerless(table, options)


def find_header(rows: Sequence[Row], options: ReadOptions) -> tuple[int, Columns] | None:
    """The header's index and what it names."""
    for index, row in enumerate(rows[:HEADER_ROWS]):
        if columns := find_columns(row.cells, options):
            return index, columns
    return None


def _read_under_header(table: Table, index: int, columns: Columns, options: ReadOptions) -> Found:
    header = table.rows[index]
    TEXT.require_one(header.cells, columns.texts, table.place(header))
    INTENT.require_one(header.cells, columns.intents, table.place(header))
    found = Found(table.name, Basis.NAMES)
    _note_titles(table, table.rows[:index], found)

    # Files that were joined end to end repeat their header.
    body = [row for row in table.rows[index + 1 :] if row.cells != header.cells]
    if repeats := len(table.rows) - index - 1 - len(body):
        found.notes.append(f"{table.name}: left out {counted(repeats, 'repeat')} of the header.")
    _check_overflow(table, body, header, columns, found)
    keys = [column_key(name) for name in header.cells]
    _add_rows(table, body, columns, options, found, one_per_line=keys[columns.texts[0]] in PLURAL)

    if set(keys) >= _REVIEW_SHEET and found.unlabelled:
        # A review sheet lists traffic by frequency, and people label only the top of it.
        waiting = counted(len(found.unlabelled), "row")
        found.warnings.append(f"{table.name}: skipped {waiting} with no intent filled in yet.")
        found.unlabelled = []
    _settle(found)
    return found


def _read_headerless(table: Table, options: ReadOptions) -> Found:
    start = next((i for i, row in enumerate(table.rows) if len(row.filled()) > 1), 0)
    body = table.rows[start:]
    text, intent = column_number(options.text_column), column_number(options.intent_column)
    if text is not None and intent is not None and text != intent:
        columns, basis = Columns([text], [intent]), Basis.NAMES
    else:
        columns, basis = _guess_columns(table, body, options), Basis.SHAPE
    found = Found(table.name, basis)
    if basis == Basis.SHAPE:
        found.notes.append(
            f"{table.name}: there is no header, so column {columns.texts[0] + 1} is read as the "
            f"phrases and column {columns.intents[0] + 1} as the intents."
        )
    _note_titles(table, table.rows[:start], found)
    _add_rows(table, body, columns, options, found)
    _settle(found)
    return found


def _guess_columns(table: Table, body: Sequence[Row], options: ReadOptions) -> Columns:
    """Two columns with no header, as Watson writes them: the intents are the one that repeats."""
    first = body[0]
    used = first.filled()
    named = any(TEXT.knows(cell) or INTENT.knows(cell) for cell in first.cells)
    wider = [row for row in body if row.filled() != used and len(row.filled()) > 1]
    chosen = options.text_column or options.intent_column
    if len(used) == 2 and len(wider) * 2 < len(body) and not chosen:
        fitting = [row for row in body if row.filled() == used]
        for text, intent in (used, used[::-1]):
            labels = Counter(row.cell(intent) for row in fitting)
            if not _look_like_labels(labels, [row.cell(text) for row in fitting]):
                continue
            # A label that occurs only on the first row may be a header in an unknown language.
            if labels[first.cell(intent)] == 1 and (named or " " not in first.cell(text)):
                break
            if wider:
                raise _stray_cells(table, wider[0])
            return Columns([text], [intent])

    problem = missing_columns(first.cells, options)
    if len(used) > 1 and not TEXT.find(first.cells, None):
        problem += " If each column is one intent, pass --layout columns."
    else:
        problem += " If each sheet or file is one intent, pass --layout sheets."
    raise UnrecognisedError(f"{table.place(first)}: {problem}")


def _look_like_labels(labels: Counter[str], texts: Sequence[str]) -> bool:
    if len(labels) <= 0.75 * len(texts) and len(labels) < len(set(texts)):
        return True
    # Too few rows to repeat much: names such as `order_status`, beside sentences.
    names = not any(" " in label for label in labels)
    marked = len(labels) < len(texts) or any("_" in label for label in labels)
    return names and marked and sum(" " in text for text in texts) * 2 >= len(texts)


def _read_column_per_intent(table: Table) -> Found:
    start = next((i for i, row in enumerate(table.rows) if len(row.filled()) > 1), 0)
    header = table.rows[start]
    found = Found(table.name, Basis.NAMES)
    _note_titles(table, table.rows[:start], found)
    for column in header.filled():
        found.declare(split_label(header.cell(column)), table.place(header))
    for row in table.rows[start + 1 :]:
        for column in row.filled():
            found.add(row.cell(column), split_label(header.cell(column)), table.place(row))
    found.settle_unlabelled()
    return found


def _read_one_intent(table: Table, options: ReadOptions) -> Found:
    first, body = table.rows[0], table.rows
    columns = TEXT.find(first.cells, options.text_column)
    if columns and (
        column_number(options.text_column) is None or TEXT.knows(first.cell(columns[0]))
    ):
        TEXT.require_one(first.cells, columns, table.place(first))
        body = body[1:]
    columns = columns or sorted({column for row in body for column in row.filled()})
    if len(columns) > 1 and body is table.rows:
        raise DataError(f"{table.name}: say which column has the phrases, with --text-column.")
    found = Found(table.name, Basis.NAMES)
    found.declare(split_label(table.title), table.name)
    for row in body:
        for text in filter(None, map(row.cell, columns)):
            found.add(text, split_label(table.title), table.place(row))
    return found


def _add_rows(
    table: Table,
    rows: Sequence[Row],
    columns: Columns,
    options: ReadOptions,
    found: Found,
    one_per_line: bool = False,
) -> None:
    names: list[str] = []
    for row in rows:
        own = [name for c in columns.intents for name in _cell_names(row.cell(c)) if name]
        texts = [text for text in map(row.cell, columns.texts) if text]
        if one_per_line:
            texts = [line for text in texts for line in text.split("\n") if line.strip()]
        if options.layout != "blocks":
            names, texts = own, texts or [""]
        elif own:
            names = own
            found.declare(names, table.place(row))
        for text in texts:
            found.add(text, names, table.place(row))


def _cell_names(cell: str) -> list[str]:
    """A label, or a list of names as pandas writes one: `['a', 'b']`."""
    if _NAME_LIST.fullmatch(cell):
        return [name[1:-1] for name in re.findall(_QUOTED_NAME, cell)] or [NONE]
    return split_label(cell)


def _settle(found: Found) -> None:
    found.settle_unlabelled(" If an intent covers the rows below it, pass --layout blocks.")


def _note_titles(table: Table, titles: Sequence[Row], found: Found) -> None:
    if titles:
        shown = listed((quoted(" ".join(row.cells).strip(), 40) for row in titles), 3)
        found.notes.append(f"{table.name}: left out what stands above the table: {shown}.")


def _check_overflow(
    table: Table, body: Sequence[Row], header: Row, columns: Columns, found: Found
) -> None:
    """Cells past the header mean that a phrase was split at a comma, or is not being read."""
    last = header.filled()[-1]
    past = [row for row in body if "".join(row.cells[last + 1 :]).strip()]
    for row in past:
        if table.unit == "line" and "".join(row.cells[len(header.cells) :]).strip():
            raise _stray_cells(table, row)
    if past and last in columns.texts + columns.intents:
        found.warnings.append(
            f"{table.place(past[0])}: left out the cells right of {quoted(header.cells[last])}, "
            f"here and in {counted(len(past) - 1, 'more row')}, as their column has no name."
        )


def _stray_cells(table: Table, row: Row) -> DataError:
    remedy = (
        "Put double quotes around a phrase that contains the separator."
        if table.unit == "line"
        else "Choose the columns with --text-column and --intent-column."
    )
    cells = listed(quoted(cell, 40) for cell in row.cells)
    return DataError(
        f"{table.place(row)}: more cells than the table has columns: {cells}. {remedy}"
    )
