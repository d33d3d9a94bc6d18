"""The entry point: the table of commands, and the one place where errors become messages."""

import gc
import sys
from typing import Annotated

import typer

from cli.classify import classify
from cli.compare import compare
from cli.data import check, convert
from cli.demo import demo
from cli.evaluate import evaluate
from cli.models import models_app
from cli.review import review
from cli.serve import serve
from cli.train import train
from intentd.errors import IntentdError

app = typer.Typer(
    help="Train an intent classifier from example phrases, and serve it.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(demo)
app.command()(train)
app.command()(serve)
app.command()(classify)
app.command()(evaluate)
app.command()(compare)
app.command()(check)
app.command()(convert)
app.command()(review)
app.add_typer(models_app, name="models")


def _print_release(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"intentd {version('intentd')}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_release, help="Print the release.")
    ] = False,
) -> None:
    pass


def main() -> None:
    # Imports and rows make many objects and no cycles. Python's 700 walks them again and again.
    gc.set_threshold(500_000)
    # A phrase may have letters that the terminal's encoding lacks.
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        app()
    except IntentdError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(1)
    finally:
        gc.freeze()  # Spares the last collection, which only delays the exit.
