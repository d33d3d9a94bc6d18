"""Flags that several commands share."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cli.terminal import note

if TYPE_CHECKING:
    from intentd.model import Model
    from intentd.store import Store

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

    if name is not None:
        return load(models, name, version)
    store = Store(models)
    model = load(models, DEFAULT_NAME if DEFAULT_NAME in store.names() else None, version)
    note_if_not_served(store, model.metadata.name)
    return model


def note_if_not_served(store: "Store", name: str) -> None:
    """Warn someone who named no model that a server would pick another one than the command did."""
    served = os.environ.get("INTENTD_DEFAULT_MODEL") or store.default_name()
    if served != name:
        note(
            f"Note: this is the model {name!r}, but a server answers with {served!r} unless a "
            f"request names another. For that one, pass --name {served}; to serve this one, "
            f"run `intentd serve --name {name}`."
        )
