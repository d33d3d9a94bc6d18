"""One version's folder: `model.joblib` and `metadata.json`, written and read back safely.

The joblib file holds builtins only. An array is stored as a `(dtype, shape, bytes)` tuple, so the
file names no class or function, outlives library upgrades, and loads without running any code.
"""

import hashlib
import io
import json
import os
import pickle
from pathlib import Path
from typing import Any, NoReturn

import numpy as np

from intentd.disk import write_text
from intentd.errors import DamagedModelError, NewerFormatError
from intentd.metadata import FORMAT_VERSION, Metadata

MODEL_FILE = "model.joblib"
METADATA_FILE = "metadata.json"

_NUMERIC_KINDS = "biuf"
# From protocol 5 a bytearray needs no global, and is read straight into its final buffer.
_PICKLE_PROTOCOL = 5


def write_version(folder: Path, metadata: Metadata, state: dict[str, Any]) -> Metadata:
    """Write both files through to the disk, and return the metadata with its checksums."""
    import joblib  # Slow to import, and loading does without it.

    with (folder / MODEL_FILE).open("w+b") as file:
        joblib.dump(_pack(state), file, protocol=_PICKLE_PROTOCOL)
        file.flush()
        os.fsync(file.fileno())
        model_checksum = _file_checksum(file)
    fields = metadata.model_dump(mode="json")
    fields["checksums"] = {MODEL_FILE: model_checksum, METADATA_FILE: _fields_checksum(fields)}
    write_text(folder / METADATA_FILE, json.dumps(fields, ensure_ascii=False, indent=2) + "\n")
    return Metadata.model_validate(fields)


def read_metadata(folder: Path) -> Metadata:
    path = folder / METADATA_FILE
    try:
        fields = json.loads(path.read_bytes())
        # The format comes first: a later release may have changed everything else.
        if fields["format"] > FORMAT_VERSION:
            raise NewerFormatError(
                f"{folder} is in format {fields['format']} and this release reads up to format "
                f"{FORMAT_VERSION}, so upgrade intentd or train the model again with this release."
            )
        if fields["checksums"][METADATA_FILE] != _fields_checksum(fields):
            raise _damaged(path, "does not match its checksum")
        return Metadata.model_validate(fields)
    except OSError as error:
        raise _damaged(path, f"cannot be read ({error.strerror})") from error
    except (ValueError, LookupError, TypeError, RecursionError) as error:
        raise _damaged(path, "does not describe a model") from error


def read_state(folder: Path, metadata: Metadata) -> dict[str, Any]:
    """The state that was written. Its arrays are views of the bytes read, not copies."""
    path = folder / MODEL_FILE
    try:
        with path.open("rb") as file:
            if _file_checksum(file) != metadata.checksums.get(MODEL_FILE):
                raise _damaged(path, "does not match its checksum")
            file.seek(0)
            return {key: _unpack(value) for key, value in _DataUnpickler(file).load().items()}
    except DamagedModelError:
        raise
    except OSError as error:
        raise _damaged(path, f"cannot be read ({error.strerror})") from error
    except _NamesCodeError as error:
        raise _damaged(path, f"names code ({error}), which intentd never runs") from error
    except Exception as error:  # Unpickling bad input can raise nearly anything.
        raise _damaged(path, "is not a model file") from error


class _NamesCodeError(Exception):
    pass


class _DataUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> NoReturn:
        raise _NamesCodeError(repr(f"{module}.{name}"[:100]))


def _pack(value: Any) -> Any:
    if isinstance(value, np.ndarray) and value.dtype.kind in _NUMERIC_KINDS:
        return (value.dtype.str, value.shape, bytearray(np.ascontiguousarray(value).data))
    if isinstance(value, np.generic):
        value = value.item()  # A stray np.float64 would put a private numpy path in the file.
    if isinstance(value, dict):
        return {_pack(key): _pack(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_pack(item) for item in value]
    if value is None or type(value) in (str, int, float, bool, bytes):
        return value
    raise TypeError(f"A model's state holds data only, not {type(value).__name__}.")


def _unpack(value: Any) -> Any:
    if isinstance(value, tuple):
        dtype, shape, data = value
        if np.dtype(dtype).kind not in _NUMERIC_KINDS:
            raise TypeError(f"{dtype} is not a numeric type.")
        return np.frombuffer(data, dtype).reshape(shape)
    if isinstance(value, dict):
        return {key: _unpack(item) for key, item in value.items()}
    if isinstance(value, list):
        # Vocabularies are long lists of strings, and are not worth a call each.
        return [item if type(item) is str else _unpack(item) for item in value]
    return value


def _file_checksum(file: io.BufferedIOBase) -> str:
    file.seek(0)
    return hashlib.file_digest(file, "sha256").hexdigest()


def _fields_checksum(fields: dict[str, Any]) -> str:
    """Taken over the parsed fields, so that git or an editor may change the line endings."""
    content = {key: value for key, value in fields.items() if key != "checksums"}
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def _damaged(path: Path, problem: str) -> DamagedModelError:
    return DamagedModelError(
        f"{path} {problem}. Restore it from a copy, activate another version, or train again."
    )
