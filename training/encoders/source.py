"""Find an encoder's original files: in a folder, or on Hugging Face."""

import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from intentd.errors import EncoderError, HubUnreachableError
from training.encoders.choice import REVISIONS

HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)
HUB_FILES = ["*.json", "model.safetensors", "?_Dense/model.safetensors"]
HUB_SECONDS = 8


@dataclass(frozen=True)
class Source:
    """A folder laid out as sentence-transformers saves a model."""

    name: str
    revision: str | None
    folder: Path


def find_source(name: str) -> Source:
    folder = Path(name).expanduser()
    if folder.is_dir():
        return Source(name, None, folder)
    if not HUB_NAME.fullmatch(name) or folder.parent.is_dir():
        raise EncoderError(
            f"There is no encoder folder {name!r}. "
            "Give auto, none, a folder, or a Hugging Face name such as OWNER/MODEL."
        )
    downloaded = download(name)
    return Source(name, downloaded.name, downloaded)


def download(name: str) -> Path:
    from huggingface_hub import HfApi, snapshot_download
    from huggingface_hub.errors import HfHubHTTPError, LocalEntryNotFoundError

    def snapshot(revision: str | None, cached: bool) -> Path:
        found = snapshot_download(
            name, revision=revision, allow_patterns=HUB_FILES, local_files_only=cached
        )
        return Path(str(found))

    with suppress(LocalEntryNotFoundError):
        folder = snapshot(REVISIONS.get(name), cached=True)
        if all((folder / file).exists() for file in ("model.safetensors", "tokenizer.json")):
            return folder
    try:
        # Ask first: a download retries for minutes before it admits that the hub is unreachable.
        latest = HfApi().model_info(name, timeout=HUB_SECONDS).sha
        return snapshot(REVISIONS.get(name, latest), cached=False)
    except Exception as error:  # The hub's client lets its HTTP library's own errors through.
        refused = isinstance(error, HfHubHTTPError) and error.response.status_code in (
            401,
            403,
            404,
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
