"""`intentd review`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from intentd.errors import OptionError

_COLUMNS = ("text", "intent", "suggested", "confidence", "count")


def review(
    log: Annotated[
        Path | None,
        typer.Option(
            "--log", envvar="INTENTD_REVIEW_LOG", metavar="FILE", help="The server's review log."
        ),
    ] = None,
    name: Annotated[
        str | None,
        typer.Option("--name", metavar="NAME", help="Which model, if the log holds several."),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="A new CSV file, ready for Excel."),
    ] = None,
    limit: Annotated[
        int | None,
        typer.Option("--limit", min=1, metavar="N", help="Only the N most frequent messages."),
    ] = None,
    clear: Annotated[
        bool, typer.Option("--clear", help="Take the exported messages out of the log.")
    ] = False,
) -> None:
    """Export the messages that got no intent or an uncertain one, as a sheet to label.

    Fill in the `intent` column, then give the sheet to `intentd train` beside your other data.
    """
    from app.review import forget, logged_models, read_messages
    from training.sheets import write_sheet

    if log is None:
        raise OptionError(
            "No review log is named. Run the server with INTENTD_REVIEW_LOG=FILE, "
            "then give that file with --log."
        )
    name = _choose(name, logged_models(log))
    messages = read_messages(log, name, limit)
    rows = [(m.text, "", m.suggested, round(m.confidence, 3), m.times_seen) for m in messages]
    if output is None:
        write_sheet(sys.stdout, _COLUMNS, rows)
        sys.stdout.flush()
    else:
        try:
            # Never over an existing file: it may be an earlier sheet, with its labels.
            with output.open("x", encoding="utf-8-sig", newline="") as stream:
                write_sheet(stream, _COLUMNS, rows)
        except OSError as error:
            raise OptionError(
                f"Cannot write {output}: {error.strerror}. Give another --output."
            ) from None
    if clear:
        forget(log, name, messages)
    print(f"Messages to label: {len(messages):,}.", file=sys.stderr)


def _choose(name: str | None, logged: list[str]) -> str:
    """One sheet trains one model, so the messages of several are never mixed."""
    if name is None and len(logged) > 1:
        raise OptionError(f"The log holds messages for {', '.join(logged)}. Pick one with --name.")
    if name is not None and logged and name not in logged:
        raise OptionError(f"The log holds no messages for {name!r}, only for {', '.join(logged)}.")
    return name or next(iter(logged), "")
