"""The models in memory, kept in step with the store on disk."""

import asyncio
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field

from app.errors import Refusal
from app.logs import describe, log
from app.metrics import ServerMetrics
from app.process import release_memory
from app.settings import Settings
from intentd.errors import IntentdError, ModelNotFoundError
from intentd.model import Model
from intentd.store import Store

# A version that failed is tried again this often, because a copy in progress may have finished.
_RETRY_SECONDS = 2
_MAX_WAITING_LOADS = 8


@dataclass(frozen=True, slots=True)
class Entry:
    """One named model. Replaced whole, so a request never sees half of a swap."""

    model: Model | None = None
    versions: list[int] = field(default_factory=list)
    error: str | None = None
    failed_version: int | None = None
    retry_at: float = 0


class Registry:
    def __init__(self, settings: Settings, metrics: ServerMetrics) -> None:
        self.entries: dict[str, Entry] = {}
        self.default_name = settings.default_model
        self._settings = settings
        self._metrics = metrics
        self._store = Store(settings.models)
        self._staged: dict[tuple[str, int], Model] = {}  # Least recently used first.
        self._loading: dict[tuple[str, int], asyncio.Future[Model]] = {}
        self._loader = ThreadPoolExecutor(1, "staged")

    def entry(self, name: str | None) -> Entry:
        entry = self.entries.get(name or self.default_name or "")
        if entry is not None:
            return entry
        if name:
            raise Refusal("model_not_found", f"There is no model named {name!r}.")
        if self.default_name:
            raise Refusal("no_model", f"The default model, {self.default_name!r}, is not trained.")
        raise Refusal("no_model", "No model has been trained yet.")

    def active(self, name: str | None) -> Model:
        entry = self.entry(name)
        if entry.model is None:
            raise Refusal("model_unavailable", entry.error or "No version is active.")
        return entry.model

    def check_ready(self) -> None:
        """One bad model must not take the others out of service, unless it was asked for."""
        if self._settings.default_model or not any(e.model for e in self.entries.values()):
            self.active(None)

    async def version(self, name: str | None, version: int) -> Model:
        """Any stored version, loaded on first use."""
        model = self.entry(name).model
        if model is not None and model.metadata.version == version:
            return model
        key = (name or self.default_name or "", version)
        model = self._staged.pop(key, None) or await self._load_staged(key)
        self._staged[key] = model
        while len(self._staged) > self._settings.max_staged_versions:
            del self._staged[next(iter(self._staged))]
        return model

    async def _load_staged(self, key: tuple[str, int]) -> Model:
        loading = self._loading.get(key)
        if loading is None:
            if len(self._loading) >= _MAX_WAITING_LOADS:
                raise Refusal("overloaded", "Too many versions are waiting to be loaded.")
            loading = asyncio.get_running_loop().run_in_executor(self._loader, self._load, *key)
            self._loading[key] = loading
            loading.add_done_callback(lambda _: self._loading.pop(key))
        try:
            return await asyncio.shield(loading)
        except ModelNotFoundError as error:
            raise Refusal("model_not_found", str(error)) from None
        except Exception as error:
            raise Refusal("model_unavailable", _reason(error)) from None

    async def watch(self) -> None:
        swapped: set[str] = set()
        while True:
            await asyncio.sleep(self._settings.poll_seconds)
            if swapped:  # By now, the requests that held the old versions have mostly ended.
                await asyncio.to_thread(release_memory)
            swapped = await asyncio.to_thread(self.refresh)
            for name, version in list(self._staged):
                stored = self.entries.get(name, Entry()).versions
                if name in swapped or version not in stored:
                    del self._staged[name, version]

    def refresh(self) -> set[str]:
        """Load what has changed, and return the names of the models that were swapped."""
        stored: set[str] = set()
        # If the store cannot be listed, each loaded model reports that under its own name.
        with suppress(IntentdError, OSError):
            stored.update(self._store.names())
            # Chosen once: losing the default model must not send its clients to another.
            self.default_name = self.default_name or self._store.default_name()
        swapped = set()
        for name in sorted(stored | self.entries.keys()):
            old = self.entries.get(name, Entry())
            if name not in stored and old.model is None:
                self.entries = {n: entry for n, entry in self.entries.items() if n != name}
                self._metrics.report_model(name, 0, has_error=False)
                continue
            new = self._refreshed(name, old)
            self.entries = {**self.entries, name: new}
            serving = new.model.metadata.version if new.model else 0
            self._metrics.report_model(name, serving, has_error=new.error is not None)
            if new.model is not old.model:
                swapped.add(name)
                log("info", "model_loaded", model=name, version=serving)
            if new.error and new.error != old.error:
                log("error", "model_error", model=name, serving=serving or None, message=new.error)
        return swapped

    def _refreshed(self, name: str, old: Entry) -> Entry:
        versions: list[int] = []
        active = None
        try:
            versions = self._store.versions(name)
            active = self._store.active(name)
            if active == old.failed_version and time.monotonic() < old.retry_at:
                return Entry(old.model, versions, old.error, active, old.retry_at)
            # The number alone is not enough: the whole store may have been replaced.
            if old.model and old.model.metadata == self._store.metadata(name, active):
                return Entry(old.model, versions)
            return Entry(self._load(name, active), versions)
        except Exception as error:
            model = old.model or self._load_earlier(name, active)
            return Entry(model, versions, _reason(error), active, time.monotonic() + _RETRY_SECONDS)

    def _load_earlier(self, name: str, active: int | None) -> Model | None:
        """The version that was active most recently and still loads. Never a staged one."""
        with suppress(IntentdError, OSError):
            for version in self._store.activations(name):
                if version != active:
                    with suppress(Exception):
                        return self._load(name, version)
        return None

    def _load(self, name: str, version: int) -> Model:
        model = self._store.load(name, version)
        model.probe()
        return model


def _reason(error: Exception) -> str:
    if isinstance(error, IntentdError | OSError):
        return str(error).encode(errors="replace").decode()
    log("error", "load_failed", **describe(error))
    return f"Loading the model failed with {type(error).__name__}; the server's log has the stack."
