"""The opt-in log of messages that got no intent, or an uncertain one.

It is one SQLite file, which several workers can share, with one row for each distinct message.
"""

import asyncio
import hashlib
import sqlite3
import time
from collections import deque
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from app.logs import log
from app.settings import Settings
from intentd.answer import Answer
from intentd.errors import StoreError
from intentd.text import duplicate_key

_SCHEMA = """
CREATE TABLE IF NOT EXISTS messages (
    key BLOB PRIMARY KEY, model TEXT, text TEXT, suggested TEXT, confidence REAL,
    count INTEGER, seen REAL
);
CREATE INDEX IF NOT EXISTS by_age ON messages (seen);
"""
_RECORD = """
INSERT INTO messages VALUES (?, ?, ?, ?, ?, 1, ?) ON CONFLICT DO UPDATE SET
    count = count + 1, seen = excluded.seen,
    suggested = excluded.suggested, confidence = excluded.confidence
"""
_FORGET_OLDEST = """
DELETE FROM messages WHERE rowid IN (
    SELECT rowid FROM messages ORDER BY seen LIMIT (SELECT count(*) / 10 + 1 FROM messages)
)
"""
_BYTES_IN_USE = """
SELECT (page_count - freelist_count) * page_size
FROM pragma_page_count, pragma_freelist_count, pragma_page_size
"""
_FLUSH_SECONDS = 1
_MAX_PENDING = 10_000
# Room for a row's key, figures and index entries, on top of its text.
_ROW_BYTES = 200


class Message(NamedTuple):
    text: str
    suggested: str
    confidence: float
    times_seen: int


class ReviewLog:
    def __init__(self, path: Path, settings: Settings) -> None:
        self._path = path
        self._below = settings.review_below
        self._max_bytes = settings.review_max_bytes
        # If the disk cannot keep up, messages are dropped and requests carry on.
        self._pending: deque[tuple[str, str, str, float]] = deque(maxlen=_MAX_PENDING)
        self._failure = ""
        with _connect(path, create=True):
            pass

    def consider(self, text: str, answer: Answer, threshold: float) -> None:
        if answer.confidence < max(self._below, threshold) and text.strip():
            suggested = next(iter(answer.probabilities), "")
            self._pending.append((answer.model, text, suggested, answer.confidence))

    async def keep_flushing(self) -> None:
        while True:
            await asyncio.sleep(_FLUSH_SECONDS)
            await asyncio.to_thread(self.flush)

    def flush(self) -> None:
        if not self._pending:
            return
        try:
            with _connect(self._path, create=True) as database:
                self._write(database)
        except StoreError as error:
            if str(error) != self._failure:
                log("error", "review_log_failed", message=str(error))
            self._failure = str(error)

    def _write(self, database: sqlite3.Connection) -> None:
        # Space is freed in steps as rows go in, because the file never shrinks afterwards.
        step = self._max_bytes // 8
        written = step
        database.execute("BEGIN IMMEDIATE")
        for _ in range(len(self._pending)):
            model, text, suggested, confidence = self._pending.popleft()
            size = 2 * (len(text.encode()) + _ROW_BYTES)  # Pages may be half empty.
            if size > 4 * step:
                continue
            if written + size > step:
                self._trim(database, self._max_bytes - max(step, size))
                written = 0
            written += size
            row = (_key(model, text), model, text, suggested, confidence, time.time())
            database.execute(_RECORD, row)

    @staticmethod
    def _trim(database: sqlite3.Connection, size: int) -> None:
        """Forget the messages seen longest ago. A frequent one is always a recent one."""
        while database.execute(_BYTES_IN_USE).fetchone()[0] > size:
            if not database.execute(_FORGET_OLDEST).rowcount:
                return


def logged_models(path: Path) -> list[str]:
    with _connect(path) as database:
        return [row[0] for row in database.execute("SELECT DISTINCT model FROM messages")]


def read_messages(path: Path, model: str, limit: int | None = None) -> list[Message]:
    """One model's messages, most frequent first."""
    with _connect(path) as database:
        rows = database.execute(
            "SELECT text, suggested, confidence, count FROM messages WHERE model = ?"
            " ORDER BY count DESC, seen DESC LIMIT ?",
            (model, limit or -1),
        )
        return [Message(*row) for row in rows]


def forget(path: Path, model: str, messages: list[Message]) -> None:
    with _connect(path) as database:
        database.executemany(
            "DELETE FROM messages WHERE key = ?", [(_key(model, m.text),) for m in messages]
        )


def _key(model: str, text: str) -> bytes:
    return hashlib.sha256(f"{model}/{duplicate_key(text)}".encode()).digest()[:16]


@contextmanager
def _connect(path: Path, create: bool = False) -> Iterator[sqlite3.Connection]:
    """One transaction."""
    try:
        if create and not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch(mode=0o600)  # It will hold what users wrote.
        if not path.is_file():
            raise StoreError(
                f"{path} is not a file. A server writes the review log when INTENTD_REVIEW_LOG "
                "names a file for it."
            )
        with closing(sqlite3.connect(path)) as database, database:
            database.execute("PRAGMA secure_delete = ON")
            if create:
                database.executescript(_SCHEMA)
            yield database
    except (OSError, sqlite3.Error) as error:
        raise StoreError(f"{path} cannot be used as the review log: {error}.") from None
