"""What commands show: tables, JSON, notes and progress. Users' text is never read as markup."""

import re
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_LOG_PROGRESS_SECONDS = 10


def printable(text: str) -> str:
    """`text` on one line, with control characters spelled out so that no terminal obeys them."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def note(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)


def percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.1%}"


def print_json(value: object) -> None:
    import orjson

    sys.stdout.flush()
    sys.stdout.buffer.write(orjson.dumps(value, option=orjson.OPT_APPEND_NEWLINE))


def print_table(header: Sequence[str], rows: Sequence[Sequence[object]], indent: str = "") -> None:
    """Aligned columns that never wrap or truncate, so that the output can be searched."""
    lines = [[printable(str(cell)) for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        print(indent + "  ".join(map(str.ljust, line, widths)).rstrip())


@contextmanager
def show_progress() -> Iterator[Callable[[str, int, int], None]]:
    """A `Progress` for training: a bar on a terminal, and a line now and then in a log."""
    if not sys.stderr.isatty():
        yield _ProgressLog()
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Starting", total=None)
        yield lambda step, done, total: bar.update(
            task, description=printable(step), completed=done, total=total or None
        )


class _ProgressLog:
    def __init__(self) -> None:
        self._step = ""
        self._shown_at = 0.0

    def __call__(self, step: str, done: int, total: int) -> None:
        now = time.monotonic()
        if step != self._step:
            note(f"{step}...")
        elif now - self._shown_at >= _LOG_PROGRESS_SECONDS:
            note(f"{step}: {done:,} of {total:,}")
        else:
            return
        self._step, self._shown_at = step, now
