"""Markdown tables, printed a row at a time since rows take minutes."""

from collections.abc import Iterable, Sequence


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    print(f"| {' | '.join(header)} |\n|{'---|' * len(header)}", flush=True)
    for cells in rows:
        print(f"| {' | '.join(cells)} |", flush=True)
    print()
