"""Find and read an encoder's original files: in a folder, or on Hugging Face."""

import json
import logging
import re
import textwrap
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from intentd.arrays import Floats
from intentd.encoder import TOKENIZER
from intentd.errors import EncoderError, HubUnreachableError, IntentdError
from training.encoders.choice import REVISIONS

WEIGHTS, EXPORT = "model.safetensors", "onnx/model.onnx"
HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)
HUB_SECONDS = 8
LONGEST_REASON = 300
POOLING_KEYS = {
    "pooling_mode_cls_token": "cls",
    "pooling_mode_max_tokens": "max",
    "pooling_mode_mean_tokens": "mean",
    "pooling_mode_mean_sqrt_len_tokens": "mean_sqrt_len_tokens",
    "pooling_mode_weightedmean_tokens": "weightedmean",
    "pooling_mode_lasttoken": "lasttoken",
}


@dataclass(frozen=True)
class Module:
    """One step of a sentence-transformers model, and its subfolder."""

    kind: str
    path: str


@dataclass(frozen=True)
class Source:
    """A folder laid out as sentence-transformers saves a model."""

    name: str
    revision: str | None
    """None unless the model comes from Hugging Face."""
    folder: Path

    def fetch(self, file: str) -> Path:
        """Large files are downloaded only when asked for. The model may have no such file."""
        if self.revision and not (self.folder / file).exists():
            # A large export keeps its weights beside it, under a longer name.
            download(self.name, self.revision, f"{file}*" if file == EXPORT else file)
        return self.folder / file

    def unsupported(self, part: str) -> EncoderError:
        return EncoderError(
            f"The encoder {self.name} uses {part}, which is not supported. "
            "Choose another model, or --encoder auto."
        )

    @contextmanager
    def reading(self, file: str) -> Iterator[None]:
        """Report a file that is missing, or not what it should be, as one message."""
        try:
            yield
        except (IntentdError, MemoryError):
            raise
        except Exception as error:  # safetensors, protobuf and onnxruntime share no other root.
            reason = f"{error} is missing" if isinstance(error, KeyError) else str(error)
            reason = textwrap.shorten(reason, LONGEST_REASON, placeholder=" ...")
            raise EncoderError(
                f"The encoder {self.name} has no usable {file} ({reason}). "
                "Give a model that sentence-transformers has saved."
            ) from error

    def settings(self, file: str) -> dict[str, Any]:
        with self.reading(file):
            return {**json.loads((self.folder / file).read_bytes())}

    def weights(self, file: str) -> dict[str, Floats]:
        import onnx  # noqa: F401  It teaches numpy bfloat16, which some models are stored in.
        from safetensors.numpy import load_file

        with self.reading(file):
            stored = load_file(self.fetch(file))
        return {name: value.astype(np.float32, copy=False) for name, value in stored.items()}

    def modules(self) -> list[Module]:
        """None for a bare transformer, whose tokens are averaged."""
        path = self.folder / "modules.json"
        with self.reading(path.name):
            listed = json.loads(path.read_bytes()) if path.exists() else []
            return [Module(one["type"].rpartition(".")[2], one["path"]) for one in listed]

    def pooling(self) -> list[str]:
        """The ways in which tokens become one vector. Their results are joined in this order."""
        for module in self.modules():
            if module.kind == "Pooling":
                settings = self.settings(f"{module.path}/config.json")
                flagged = [mode for key, mode in POOLING_KEYS.items() if settings.get(key)]
                modes = settings.get("pooling_mode") or flagged or "mean"
                return list(map(str, modes if isinstance(modes, list) else [modes]))
        return ["mean"]


def find_source(name: str, revision: str | None = None) -> Source:
    folder = Path(name).expanduser()
    if name and folder.is_dir():
        return Source(name, None, folder)
    if not HUB_NAME.fullmatch(name) or folder.parent.is_dir():
        raise EncoderError(
            f"There is no encoder folder {name!r}. "
            "Give auto, none, a folder, or a Hugging Face name such as OWNER/MODEL."
        )
    revision = revision or REVISIONS.get(name)
    snapshot = cached(name, revision) or download(name, revision, "*.json")
    return Source(name, snapshot.name, snapshot)


def cached(name: str, revision: str | None) -> Path | None:
    """The model's folder in Hugging Face's own cache, if an earlier download finished."""
    from huggingface_hub import try_to_load_from_cache

    with suppress(ValueError):  # The download reports a name that the hub's rules forbid.
        found = try_to_load_from_cache(name, TOKENIZER, revision=revision)
        if isinstance(found, str):
            folder = Path(found).parent
            if (folder / WEIGHTS).exists() or (folder / EXPORT).exists():
                return folder
    return None


@contextmanager
def quiet_hub() -> Iterator[None]:
    """Training shows its own progress, and its standard error often goes to a log."""
    from huggingface_hub.utils.tqdm import disable_progress_bars

    logger = logging.getLogger("huggingface_hub")
    level = logger.level
    logger.setLevel(logging.CRITICAL)
    try:
        with warnings.catch_warnings(action="ignore"), disable_progress_bars():
            yield
    finally:
        logger.setLevel(level)


def download(name: str, revision: str | None, pattern: str) -> Path:
    from huggingface_hub import HfApi, snapshot_download
    from huggingface_hub.errors import HfHubHTTPError, HFValidationError

    try:
        with quiet_hub():
            # Ask first: a download retries for minutes before it admits that the hub is away.
            HfApi().model_info(name, timeout=HUB_SECONDS)
            return Path(str(snapshot_download(name, revision=revision, allow_patterns=pattern)))
    except Exception as error:  # The hub's client lets its HTTP library's own errors through.
        refused = isinstance(error, HFValidationError) or (
            isinstance(error, HfHubHTTPError) and error.response.status_code in (401, 403, 404)
        )
        if refused and name not in REVISIONS:
            raise EncoderError(
                f"{name!r} is neither a folder nor a model that Hugging Face will give you. "
                "Check the spelling, and set HF_TOKEN if the model is private."
            ) from error
        raise HubUnreachableError(
            f"Cannot download the encoder {name} from Hugging Face ({type(error).__name__}). "
            "Check the network, give --encoder a folder, or train without one: --encoder none."
        ) from error
