"""The folder of trained models: names, versions, and which version is served.

    _default             the name of the first model trained here
    encoders/DIGEST/     prepared encoders, shared between models
    NAME/VERSION/        one version, which never changes
    NAME/active          the number to serve
    NAME/history         the numbers that were ever active, latest first
    NAME/latest          the highest number ever given out

Readers take no lock and write nothing. Writers hold one lock, prepare every file aside, and only
then rename them into place, so a kill or a full disk leaves what was there.
"""

import re
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from intentd.disk import (
    NUMBER,
    Draft,
    draft_lines,
    folder_names,
    move_into_place,
    read_numbers,
    read_words,
    sync_folder,
)
from intentd.errors import DamagedModelError, ModelNotFoundError, OptionError, StoreError
from intentd.metadata import Metadata
from intentd.serialise import read_metadata, read_state, write_version

if TYPE_CHECKING:
    from intentd.model import Model

_ENCODERS = "encoders"
_SCRATCH = ".scratch"
_NAME = re.compile(r"[^\W_]([\w.-]{0,62}\w)?")


def is_model_name(name: str) -> bool:
    return _NAME.fullmatch(name) is not None and name.lower() != _ENCODERS


def check_model_name(name: str) -> None:
    if not is_model_name(name):
        raise OptionError(
            f"{name!r} cannot name a model. Use up to 64 letters and digits, with '-', '_' or '.' "
            f"between them, and not the word {_ENCODERS!r}."
        )


class Store:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.encoders = root / _ENCODERS

    def names(self) -> list[str]:
        """Models with at least one version, active or not."""
        return sorted(name for name in folder_names(self.root) if self._versions(name))

    def default_name(self) -> str:
        """The first model trained here, even if its folder has gone: no other takes its traffic."""
        if name := next(iter(read_words(self.root / "_default")), None):
            return name
        return self._oldest_name()

    def versions(self, name: str) -> list[int]:
        """Stored versions, oldest first."""
        if versions := self._versions(name):
            return versions
        names = self.names()
        if not names:
            raise self._empty()
        raise ModelNotFoundError(
            f"There is no model named {name[:80]!r} in {self.root}. "
            f"Choose one of: {', '.join(names)}."
        )

    def active(self, name: str) -> int:
        """The number in `active`. Loading tells whether that version is there and whole."""
        newest = self.versions(name)[-1]
        path = self.root / name / "active"
        remedy = f"Choose one with: intentd models activate {name} {newest}"
        match read_words(path):
            case [word] if NUMBER.fullmatch(word):
                return int(word)
            case [] if not path.exists() and not read_numbers(path.with_name("history")):
                raise ModelNotFoundError(f"Model {name!r} has no active version. {remedy}")
            case _:
                raise DamagedModelError(f"{path} does not hold a version number. {remedy}")

    def activations(self, name: str) -> list[int]:
        """Versions that were ever active, latest first. Some may have been pruned since."""
        if not is_model_name(name):
            return []
        folder = self.root / name
        return list(
            dict.fromkeys(read_numbers(folder / "active") + read_numbers(folder / "history"))
        )

    def metadata(self, name: str, version: int) -> Metadata:
        stored = read_metadata(self.folder(name, version))
        # The place decides, so that a model's folder can be renamed or copied.
        return stored.model_copy(update={"name": name, "version": version})

    def folder(self, name: str, version: int) -> Path:
        versions = self.versions(name)
        if version not in versions:
            raise ModelNotFoundError(
                f"Model {name!r} has no version {version}. "
                f"Choose one of: {', '.join(map(str, versions[-20:]))}."
            )
        return self.root / name / str(version)

    def load(self, name: str | None = None, version: int | None = None) -> "Model":
        """Read and verify a version, by default the active one of the default model."""
        # Listing and activating should not wait for onnxruntime to be imported.
        from intentd.encoder import open_encoder
        from intentd.model import Model

        name = self.default_name() if name is None else name
        version = self.active(name) if version is None else version
        metadata = self.metadata(name, version)
        folder = self.folder(name, version)
        state = read_state(folder, metadata)
        info = metadata.encoder
        encoder = open_encoder(self.encoders / info.digest) if info else None
        try:
            return Model(metadata, state, encoder)
        except (LookupError, TypeError, ValueError, AttributeError) as error:
            raise DamagedModelError(
                f"{folder} does not hold a model that this release can use. Train it again."
            ) from error

    def publish(self, name: str, model: "Model", activate: bool = True) -> Metadata:
        """Store `model` under the next number."""
        check_model_name(name)
        info = model.metadata.encoder
        with self._drafting() as scratch:
            if info and not (self.encoders / info.digest).is_dir():
                raise StoreError(f"The encoder {info.name} is not in {self.encoders}. Train again.")
            folder = self.root / name
            used = self._versions(name) + read_numbers(folder / "latest") + self.activations(name)
            version = max(used, default=0) + 1
            draft = scratch / str(version)
            draft.mkdir()
            numbered = model.metadata.model_copy(update={"name": name, "version": version})
            metadata = write_version(draft, numbered, model.state())
            sync_folder(draft)
            moves = [
                draft_lines(scratch, folder / "latest", version),
                Draft(draft, folder / str(version)),
            ]
            if activate:
                moves += self._activation(scratch, name, version)
            names = self.names()
            if not set(read_words(self.root / "_default")) & set(names):
                first = self._oldest_name() if names else name
                moves.insert(0, draft_lines(scratch, self.root / "_default", first))
            folder.mkdir(exist_ok=True)
            move_into_place(moves)
        return metadata

    def activate(self, name: str, version: int) -> None:
        self.folder(name, version)  # Before the lock, which would create a mistyped store.
        with self._drafting() as scratch:
            self.folder(name, version)
            move_into_place(self._activation(scratch, name, version))

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Hold the publishing lock. It needs no free space, so a full disk can be pruned."""
        from filelock import FileLock

        try:
            self.root.mkdir(parents=True, exist_ok=True)
            with FileLock(self.root / ".lock"):
                shutil.rmtree(self.root / _SCRATCH, ignore_errors=True)  # A killed writer's.
                yield
        except OSError as error:
            raise StoreError(
                f"Cannot write to {self.root}: {error.strerror}. "
                "The store needs a folder that this user can write, with free space."
            ) from error

    @contextmanager
    def training(self) -> Iterator[None]:
        """Keep pruning away from the encoders, since one may be in use that no version names."""
        from filelock import FileLock

        path = self.root / f".training-{uuid.uuid4().hex}"
        lease = FileLock(path)
        with self.locked():
            lease.acquire()
        try:
            yield
        finally:
            lease.release()
            path.unlink(missing_ok=True)

    def is_training(self) -> bool:
        """Whether a live process is inside `training()`. Ask while `locked()`."""
        from filelock import FileLock, Timeout

        for path in self.root.glob(".training-*"):
            try:
                FileLock(path).acquire(blocking=False).lock.release()
            except Timeout:
                return True
            path.unlink(missing_ok=True)  # Its process was killed.
        return False

    @contextmanager
    def _drafting(self) -> Iterator[Path]:
        """The lock, and an empty folder on the same disk."""
        scratch = self.root / _SCRATCH
        with self.locked():
            scratch.mkdir()
            try:
                yield scratch
            finally:
                shutil.rmtree(scratch, ignore_errors=True)

    def _versions(self, name: str) -> list[int]:
        if not is_model_name(name):
            return []
        return sorted(
            int(entry) for entry in folder_names(self.root / name) if NUMBER.fullmatch(entry)
        )

    def _activation(self, scratch: Path, name: str, version: int) -> list[Draft]:
        history = dict.fromkeys([version, *self.activations(name)])
        return [
            draft_lines(scratch, self.root / name / "active", version),
            draft_lines(scratch, self.root / name / "history", *history),
        ]

    def _oldest_name(self) -> str:
        """For a store put together from copied model folders, which has no `_default`."""

        def first_trained(name: str) -> float:
            with suppress(StoreError):
                return self.metadata(name, self.versions(name)[0]).trained_at.timestamp()
            return float("inf")

        if names := self.names():
            return min(names, key=first_trained)
        raise self._empty()

    def _empty(self) -> ModelNotFoundError:
        return ModelNotFoundError(
            f"There is no trained model in {self.root}. Train one with `intentd train DATA.csv`, "
            "or try `intentd demo`."
        )
