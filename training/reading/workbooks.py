"""Excel and OpenDocument workbooks."""

import io
from collections.abc import Iterator
from datetime import time

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from intentd.errors import DataError
from training.reading import limits
from training.reading.delimited import parse_delimited
from training.reading.found import Basis, Found, is_test_data
from training.reading.options import ReadOptions
from training.reading.source import Source, UnrecognisedError
from training.reading.tables import Row, Table, find_header, read_table
from training.wording import listed, quoted


def read_workbook(source: Source, merges: bool) -> Found:
    """Every visible sheet that holds examples. `merges` is off where the format hides them."""
    try:
        with CalamineWorkbook.from_filelike(io.BytesIO(source.data)) as book:
            sheets = [s for s in book.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet]
            titles = [sheet.name for sheet in sheets]
            visible = [s.name for s in sheets if s.visible == SheetVisibleEnum.Visible]
            tables = [
                _table(source, book.get_sheet_by_name(title, load_merged_cells=merges), merges)
                for title in _chosen(source, titles, visible)
            ]
    except (CalamineError, OSError) as error:
        raise DataError(
            f"{source.name}: the workbook cannot be read ({error}). "
            "Save the table again as XLSX with no password, or as CSV."
        ) from None

    parts = _read_sheets(source, [table for table in tables if table.rows])
    found = Found(source.name, Basis.SHAPE)
    for part in parts.values():
        found.absorb(part)
        found.basis = part.basis
    empty = {table.title for table in tables if not table.rows}
    unread = [title for title in titles if title not in parts and title not in empty]
    if not source.options.sheet and (unread or len(parts) > 1):
        left_out = f" and left out {listed(map(quoted, unread))}" if unread else ""
        (found.warnings if unread else found.notes).append(
            f"{source.name}: read the {'sheet' if len(parts) == 1 else 'sheets'} "
            f"{listed(map(quoted, parts))}{left_out}. --sheet reads one alone."
        )
    return found


def _chosen(source: Source, titles: list[str], visible: list[str]) -> list[str]:
    wanted = source.options.sheet
    if not wanted:
        return visible
    if named := [t for t in titles if t.strip().casefold() == wanted.strip().casefold()]:
        return named
    raise DataError(
        f"{source.name}: there is no sheet {quoted(wanted)}. "
        f"Give --sheet one of {listed(map(quoted, titles))}."
    )


def _read_sheets(source: Source, tables: list[Table]) -> dict[str, Found]:
    if not tables:
        raise UnrecognisedError(f"{source.name}: the workbook is empty.")
    if source.options.layout != "sheets":
        tables = [table for table in tables if not is_test_data(table.title)] or tables
        # Beside a sheet with a header, the others are notes and lookup lists.
        tables = [table for table in tables if find_header(table.rows, source.options)] or tables
    parts: dict[str, Found] = {}
    refusals = []
    for table in tables:
        try:
            parts[table.title] = read_table(table, source.options)
        except UnrecognisedError as refusal:
            refusals.append((len(table.rows), str(refusal)))
    if not parts:
        raise UnrecognisedError(max(refusals)[1])
    return parts


def _table(source: Source, sheet: CalamineSheet, merges: bool) -> Table:
    name = f"{source.name}, sheet {quoted(sheet.name)}"
    rows = list(_rows(name, sheet, merges))
    return _split_single_column(Table(name, sheet.name, rows), source.options)


def _rows(name: str, sheet: CalamineSheet, merges: bool) -> Iterator[Row]:
    last_row, last_column = sheet.end or (0, 0)
    if (last_row + 1) * (last_column + 1) > limits.SHEET_CELLS:
        raise DataError(
            f"{name}: it spans more than the limit of {limits.SHEET_CELLS:,} cells, as far as row "
            f"{last_row + 1} and column {last_column + 1}. Delete what lies outside the table."
        )
    grid = [[_shown(cell) for cell in row] for row in sheet.to_python(skip_empty_area=False)]
    used = [bool("".join(row).strip()) for row in grid]
    for (top, left), (bottom, _) in sheet.merged_cell_ranges if merges else []:
        if top <= last_row and left <= last_column:
            for row in grid[top + 1 : bottom + 1]:
                row[left] = grid[top][left]
    return (Row(index + 1, row) for index, row in enumerate(grid) if used[index])


def _shown(cell: object) -> str:
    """A cell as its author sees it: workbooks store the order number 48213 as 48213.0."""
    if isinstance(cell, time) and not cell.second:
        return cell.isoformat("minutes")
    return format(cell, ".15g") if isinstance(cell, float) else str(cell)


def _split_single_column(table: Table, options: ReadOptions) -> Table:
    """Excel opens a CSV file with the other locale's separator as one column, and saves it so."""
    if not table.rows or any(len(row.cells) > 1 for row in table.rows):
        return table
    first = table.rows[0].cells[0]
    if '"' in first or not find_header(parse_delimited("", "", first, options).rows, options):
        return table
    cells = {row.number: row.cells[0] for row in table.rows}
    text = "\n".join(cells.get(number, "") for number in range(1, table.rows[-1].number + 1))
    return parse_delimited(table.name, table.title, text, options)
