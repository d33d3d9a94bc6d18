"""Delete old versions, and the encoders that nothing needs any more."""

import re
import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from intentd.disk import folder_names
from intentd.errors import OptionError, StoreError
from intentd.store import Store

# An encoder, or what a training that was killed while preparing one left behind.
_ENCODER = re.compile(r"[0-9a-f]{16,64}|\.preparing-.+")
_DOOMED = ".pruned-"


@dataclass(frozen=True, slots=True)
class Pruned:
    versions: dict[str, list[int]]
    encoders: list[str]
    freed_bytes: int


def prune(store: Store, keep: int, name: str | None = None, dry_run: bool = False) -> Pruned:
    """Keep the `keep` newest versions and the one being served, of one model or of them all."""
    if keep < 1:
        raise OptionError(f"At least 1 version must be kept, not {keep}.")
    if not store.root.is_dir():
        raise StoreError(f"There is no model store at {store.root}. Name one with --models.")
    with store.locked():
        names = store.names() if name is None else [name]
        versions = {each: old for each in names if (old := _old_versions(store, each, keep))}
        encoders = _unused_encoders(store, versions)
        folders = [store.folder(each, number) for each, old in versions.items() for number in old]
        folders += [store.encoders / digest for digest in encoders]
        freed = sum(_size(folder) for folder in folders)
        if not dry_run:
            # Renamed first, so that neither a reader nor a kill finds half a version.
            for folder in [*store.root.glob(f"*/{_DOOMED}*"), *folders]:
                shutil.rmtree(folder.replace(folder.with_name(_DOOMED + folder.name)))
    return Pruned(versions, encoders, freed)


def _old_versions(store: Store, name: str, keep: int) -> list[int]:
    old = store.versions(name)[:-keep]
    # While the active version is damaged, servers fall back on those that were active before it.
    for version in store.activations(name):
        if not old:
            break
        old = [number for number in old if number != version]
        with suppress(StoreError):
            store.load(name, version)
            break
    return old


def _unused_encoders(store: Store, leaving: dict[str, list[int]]) -> list[str]:
    """None at all, unless it is certain which encoders are needed."""
    if store.is_training():
        return []
    try:
        needed = {
            encoder.digest
            for name in store.names()
            for version in store.versions(name)
            if version not in leaving.get(name, ())
            if (encoder := store.metadata(name, version).encoder)
        }
    except StoreError:
        return []
    return sorted(set(filter(_ENCODER.fullmatch, folder_names(store.encoders))) - needed)


def _size(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
