"""Flags that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from intentd.model import Model

DEFAULT_MODELS = Path("models")
DEFAULT_NAME = "default"

Models = Annotated[
    Path,
    typer.Option("--models", envvar="INTENTD_MODELS", metavar="DIR", help="The model store."),
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
StoredName = Annotated[
    str | None,
    typer.Option(
        "--name",
        metavar="NAME",
        help="The model.  [default: the one named default, else the first one trained]",
    ),
]
StoredVersion = Annotated[
    int | None,
    typer.Option("--version", min=1, metavar="N", help="[default: the active version]"),
]


def load_model(models: Path, name: str | None, version: int | None) -> "Model":
    """The model that `Models`, `StoredName` and `StoredVersion` choose."""
    from intentd import Store, load

    if name is None and DEFAULT_NAME in Store(models).names():
        name = DEFAULT_NAME
    return load(models, name, version)
