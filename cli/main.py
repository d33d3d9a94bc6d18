"""The entry point: the table of commands, and the one place where errors become messages."""

import sys

import typer

from intentd.errors import IntentdError

app = typer.Typer(
    help="Train an intent classifier from example phrases, and serve it.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def main() -> None:
    try:
        app()
    except IntentdError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(1)
