"""What a trained model is: text -> features -> heads -> decision, and its files on disk.

    model = intentd.load("models")
    model.classify("where is my order").intent

Names are imported on first use, so that the command line starts without numpy or httpx.
"""

import os
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from intentd.answer import Answer, Options
from intentd.errors import (
    DamagedModelError,
    IntentdError,
    ModelNotFoundError,
    NewerFormatError,
    OptionError,
    StoreError,
    UnknownIntentError,
)

if TYPE_CHECKING:
    from intentd.client import AsyncClient, Client, ClientError
    from intentd.model import Model
    from intentd.store import Store

__all__ = [
    "Answer",
    "AsyncClient",
    "Client",
    "ClientError",
    "DamagedModelError",
    "IntentdError",
    "Model",
    "ModelNotFoundError",
    "NewerFormatError",
    "OptionError",
    "Options",
    "Store",
    "StoreError",
    "UnknownIntentError",
    "load",
]

_LAZY = {
    "AsyncClient": "intentd.client",
    "Client": "intentd.client",
    "ClientError": "intentd.client",
    "Model": "intentd.model",
    "Store": "intentd.store",
}


def load(
    models: str | os.PathLike[str] = "models", name: str | None = None, version: int | None = None
) -> "Model":
    """A verified, warm model from the store `models`, safe to share between threads.

    Without `name`, the first model trained there. Without `version`, the active one.
    """
    from intentd.store import Store

    model = Store(Path(models)).load(name, version)
    model.probe()
    return model


def __getattr__(name: str) -> object:
    if name in _LAZY:
        return getattr(import_module(_LAZY[name]), name)
    raise AttributeError(f"module 'intentd' has no attribute {name!r}")
