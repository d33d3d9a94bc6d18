"""JSON lines on standard error. No line holds a message's text, a query string or a key."""

import atexit
import logging
import os
import threading
import time
import traceback
from collections import deque
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache, lru_cache
from typing import Any

import orjson

# If nothing reads standard error, the oldest lines are dropped and requests carry on.
_lines: deque[bytes] = deque(maxlen=20_000)
# A pipe keeps a write of this size whole, so the lines of several workers do not mix.
_ATOMIC_BYTES = 4096
_FLUSH_SECONDS = 0.1


def log(level: str, event: str, **fields: Any) -> None:
    """Queue a line. This costs a microsecond or two, where `logging` would cost twenty."""
    line = {"time": _stamp(time.time_ns() // 1_000_000), "level": level, "event": event, **fields}
    # Adding copies the line out of orjson's buffer, which is many times its size.
    _lines.append(orjson.dumps(line) + b"\n")


@lru_cache(maxsize=1)
def _stamp(milliseconds: int) -> str:
    """Formatting a time costs more than the rest of a line, and lines come in bursts."""
    return datetime.fromtimestamp(milliseconds / 1000, UTC).isoformat(timespec="milliseconds")


def describe(error: BaseException) -> dict[str, Any]:
    """The type and stack of an unexpected error. Its message is left out: it may quote a user."""
    stack = traceback.extract_tb(error.__traceback__)
    return {
        "exception": type(error).__name__,
        "stack": [f"{frame.filename}:{frame.lineno} {frame.name}" for frame in stack],
    }


class _LibraryHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        error = record.exc_info[1] if record.exc_info else None
        details = describe(error) if error else {}
        log(record.levelname.lower(), record.name, message=record.getMessage(), **details)


@cache
def start() -> None:
    """Start writing, and take over uvicorn's logs."""
    logging.getLogger("uvicorn").handlers = [_LibraryHandler()]
    logging.getLogger("uvicorn").propagate = False
    # uvicorn's access log prints query strings, and Rasa's clients put the key there.
    logging.getLogger("uvicorn.access").handlers = []
    logging.getLogger("uvicorn.access").propagate = False
    threading.Thread(target=_keep_writing, name="log", daemon=True).start()
    atexit.register(flush)


_hurry = threading.Event()
_written = threading.Event()


def flush() -> None:
    """Wait for queued lines to be written, but not for a reader that has stalled."""
    for _ in range(2):  # The first pass may have begun before the last line was queued.
        _written.clear()
        _hurry.set()
        _written.wait(0.25)


def _keep_writing() -> None:
    while True:
        _hurry.wait(_FLUSH_SECONDS)
        _hurry.clear()
        chunk = bytearray()
        while _lines:
            line = _lines.popleft()
            if len(chunk) + len(line) > _ATOMIC_BYTES:
                _write(chunk)
            chunk += line
        _write(chunk)
        _written.set()


def _write(chunk: bytearray) -> None:
    with suppress(OSError):
        while chunk:
            del chunk[: os.write(2, chunk)]
    chunk.clear()
