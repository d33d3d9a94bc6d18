"""`intentd models`: versions and rollback."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Annotated, Any

import typer

from cli.options import DEFAULT_MODELS, Json, Models
from cli.terminal import note, percent, print_json, print_table
from intentd.errors import StoreError

if TYPE_CHECKING:
    from intentd.metadata import Metadata
    from intentd.store import Store

models_app = typer.Typer(
    help="List, activate and prune stored versions.", no_args_is_help=True, rich_markup_mode=None
)

OnlyName = Annotated[
    str | None, typer.Option("--name", metavar="NAME", help="One model.  [default: every model]")
]


@dataclass(frozen=True, slots=True)
class _Version:
    name: str
    number: int
    status: str
    """`active`, `previous` (once active) or `staged` (never active)."""
    metadata: "Metadata | None"
    error: str | None

    def row(self) -> list[object]:
        start: list[object] = [self.name, self.number, self.status]
        if (found := self.metadata) is None:
            return [*start, *["-"] * 6, "unreadable"]
        return [
            *start,
            found.trained_at.astimezone().strftime("%Y-%m-%d %H:%M"),
            len(found.intents),
            found.metrics.rows,
            percent(found.metrics.accuracy),
            found.options.algorithm,
            found.encoder_name,
            "unreadable" if self.error else "",
        ]

    def fields(self) -> dict[str, Any]:
        stored = self.metadata.model_dump(mode="json") if self.metadata else {}
        return stored | {"version": self.number, "status": self.status, "error": self.error}


@models_app.command("list")
def list_models(
    models: Models = DEFAULT_MODELS, name: OnlyName = None, as_json: Json = False
) -> None:
    """Show every stored version, and check its files."""
    from intentd.store import Store

    store = Store(models)
    found = {each: _versions(store, each) for each in (store.names() if name is None else [name])}
    if as_json:
        entries = [
            {
                "name": each,
                "default": each == store.default_name(),
                "active": next((v.number for v in versions if v.status == "active"), None),
                "versions": [version.fields() for version in versions],
            }
            for each, versions in found.items()
        ]
        print_json({"models": entries})
    elif found:
        header = "name version status trained intents examples accuracy algorithm encoder"
        rows = [version.row() for versions in found.values() for version in versions]
        print_table([*header.split(), ""], rows)
    else:
        note(f"There is no trained model in {models}. Train one with `intentd train DATA.csv`.")


@models_app.command()
def activate(
    name: Annotated[str, typer.Argument(metavar="NAME")],
    version: Annotated[int, typer.Argument(metavar="VERSION")],
    models: Models = DEFAULT_MODELS,
    as_json: Json = False,
) -> None:
    """Serve this version: roll back, or release a staged one. Running servers follow."""
    from intentd import Store, load

    load(models, name, version)  # A version that cannot answer must not become the active one.
    Store(models).activate(name, version)
    if as_json:
        print_json({"name": name, "active": version})
    else:
        print(f"Activated {name} version {version}.")


@models_app.command()
def prune(
    models: Models = DEFAULT_MODELS,
    name: OnlyName = None,
    keep: Annotated[
        int, typer.Option("--keep", min=1, metavar="N", help="How many of the newest to keep.")
    ] = 3,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what would go.")] = False,
    as_json: Json = False,
) -> None:
    """Delete old versions and unused encoders. The active version always stays."""
    from intentd import Store, pruning

    pruned = pruning.prune(Store(models), keep, name, dry_run)
    if as_json:
        print_json(pruned)
        return
    verb = "Would delete" if dry_run else "Deleted"
    for each, versions in pruned.versions.items():
        print(f"{verb} {each}: version {', '.join(map(str, versions))}")
    for digest in pruned.encoders:
        print(f"{verb} the unused encoder {digest}")
    anything = pruned.versions or pruned.encoders
    print(f"{pruned.freed_bytes / 1e6:,.1f} MB in all." if anything else "Nothing to prune.")


def _versions(store: "Store", name: str) -> list[_Version]:
    from intentd.encoder import verify_encoder
    from intentd.serialise import read_state

    verify = cache(verify_encoder)  # Most versions share one.
    statuses = dict.fromkeys(store.activations(name), "previous")
    with suppress(StoreError):
        statuses[store.active(name)] = "active"
    found = []
    for number in store.versions(name):
        metadata, error = None, None
        try:
            metadata = store.metadata(name, number)
            read_state(store.folder(name, number), metadata)
            if metadata.encoder:
                verify(store.encoders / metadata.encoder.digest)
        except StoreError as fault:
            error = str(fault)
            note(f"Warning: {error}")
        found.append(_Version(name, number, statuses.get(number, "staged"), metadata, error))
    return found
