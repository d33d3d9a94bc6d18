"""The flags of every command that reads data, declared once.

@reads_data
def train(data: Data, reader: ReaderFlags, name: str = "default") -> None:
    examples = load_examples(data, reader)
"""

import functools
import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from cli.terminal import note
from intentd.errors import OptionError

if TYPE_CHECKING:
    from training.examples import Example
    from training.reading import Dataset

_WARNINGS_SHOWN = 20

Data = Annotated[
    list[Path],
    typer.Argument(metavar="DATA...", help="Tables, exports from other tools, or project folders."),
]


@dataclass(frozen=True)
class ReaderFlags:
    """What the user typed to settle how a file is read."""

    text_column: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="The phrases' column: a name or a number.")
    ] = None
    intent_column: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="The intents' column: a name or a number.")
    ] = None
    layout: Annotated[
        Literal["columns", "sheets", "blocks"] | None,
        typer.Option(
            help="For tables with one column per intent, one sheet or file per intent, "
            "or the intent only on the first row of its block."
        ),
    ] = None
    sheet: Annotated[
        str | None, typer.Option(metavar="NAME", help="Read only this sheet of a workbook.")
    ] = None
    encoding: Annotated[
        str | None, typer.Option(metavar="NAME", help="The text encoding, such as cp1251.")
    ] = None
    rename: Annotated[
        list[str] | None,
        typer.Option(metavar="OLD=NEW", help="Relabel an intent; NEW may be none. Repeatable."),
    ] = None


def reads_data(command: Callable[..., None]) -> Callable[..., None]:
    """Show a command's `reader: ReaderFlags` parameter to Typer as one flag for each field."""
    flags = inspect.signature(ReaderFlags).parameters
    own = [p for p in inspect.signature(command).parameters.values() if p.name != "reader"]
    parameters = [p.replace(kind=p.KEYWORD_ONLY) for p in (*own, *flags.values())]

    @functools.wraps(command)
    def run(**values: Any) -> None:
        reader = ReaderFlags(**{name: values.pop(name) for name in flags})
        command(reader=reader, **values)

    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {p.name: p.annotation for p in parameters}
    return run


def read_dataset(paths: Sequence[Path], flags: ReaderFlags) -> "Dataset":
    from training.reading import ReadOptions, read_examples

    rename = dict(_renaming(pair) for pair in flags.rename or [])
    values: dict[str, Any] = vars(flags) | {"rename": rename}
    return read_examples(paths, ReadOptions(**values))


def load_examples(paths: Sequence[Path], flags: ReaderFlags) -> "list[Example]":
    """Read the examples, and print what the reader left out."""
    from training.wording import listed, quoted

    dataset = read_dataset(paths, flags)
    for warning in dataset.warnings[:_WARNINGS_SHOWN]:
        note(f"Warning: {warning}")
    if (more := len(dataset.warnings) - _WARNINGS_SHOWN) > 0:
        note(f"Warning: and {more:,} more, which `intentd check` lists.")
    if dataset.empty_intents:
        names = listed(map(quoted, dataset.empty_intents))
        note(f"Warning: left out intents with no examples: {names}.")
    for line in dataset.notes:
        note(f"Note: {line}")
    return dataset.examples


def _renaming(pair: str) -> tuple[str, str]:
    old, _, new = (part.strip() for part in pair.partition("="))
    if not old or not new:
        raise OptionError(f'--rename takes OLD=NEW, such as "other=none", but got "{pair}".')
    return old, new
