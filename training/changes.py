"""How a new version differs from the one that it would replace."""

from contextlib import suppress
from dataclasses import dataclass

from intentd.errors import StoreError
from intentd.metadata import Metadata
from intentd.store import Store


@dataclass(frozen=True, slots=True)
class Changes:
    since_version: int
    added_intents: list[str]
    removed_intents: list[str]
    options: dict[str, tuple[object, object]]
    """Before and after, for each option that differs."""
    accuracy: tuple[float | None, float | None]
    data_changed: bool
    loses_too_much: bool
    """Over a third of the intents are gone, which usually means the wrong file or `--name`."""


def current_version(store: Store, name: str) -> Metadata | None:
    """The active version. If that is damaged, the one that was active before, as a server has."""
    for version in store.activations(name):
        with suppress(StoreError):
            return store.metadata(name, version)
    return None


def changes_between(old: Metadata, new: Metadata) -> Changes:
    removed = sorted(set(old.intents) - set(new.intents))
    before, after = (
        each.model_dump(exclude={"params"}) | each.params for each in (old.options, new.options)
    )
    pairs = {key: (before.get(key, "default"), after.get(key, "default")) for key in before | after}
    options = {key: pair for key, pair in pairs.items() if pair[0] != pair[1]}
    # `auto` can choose another encoder for other data, and that is a change worth seeing.
    if old.encoder_name != new.encoder_name:
        options["encoder"] = (old.encoder_name, new.encoder_name)
    return Changes(
        since_version=old.version,
        added_intents=sorted(set(new.intents) - set(old.intents)),
        removed_intents=removed,
        options=options,
        accuracy=(old.metrics.accuracy, new.metrics.accuracy),
        data_changed=old.data_digest != new.data_digest,
        loses_too_much=3 * len(removed) > len(old.intents),
    )
