"""Flags that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

DEFAULT_MODELS = Path("models")

Models = Annotated[
    Path,
    typer.Option("--models", envvar="INTENTD_MODELS", metavar="DIR", help="The model store."),
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
