"""Embeddings kept between trainings, so that a retrain encodes only what changed."""

import hashlib
import sqlite3
import time
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import numpy as np

from intentd.arrays import Floats
from intentd.encoder import Encoder

# About 400 MB with the default encoders. The rows that were used longest ago go first.
MOST_ROWS = 200_000


@contextmanager
def opened(path: Path) -> Iterator[sqlite3.Connection]:
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path, timeout=10)) as database, database:
        database.executescript(
            "PRAGMA synchronous = OFF;"
            "CREATE TABLE IF NOT EXISTS vectors (key BLOB UNIQUE, vector BLOB, checksum INTEGER);"
            "CREATE TABLE IF NOT EXISTS uses (key BLOB PRIMARY KEY, at REAL) WITHOUT ROWID;"
        )
        yield database


@contextmanager
def optional(path: Path) -> Iterator[None]:
    """A cache that fails is thrown away, and training carries on."""
    try:
        yield
    except (sqlite3.Error, OSError):
        with suppress(OSError):
            path.unlink()


def embed_cached(
    encoder: Encoder, texts: Sequence[str], folder: Path, advance: Callable[[int, int], None]
) -> Floats:
    """[texts, width], rounded to half precision whether cached or not, so that both agree."""
    path = folder / "embeddings.sqlite"
    salt = encoder.info.digest.encode()
    keys = [hashlib.blake2b(text.encode(), digest_size=16, key=salt).digest() for text in texts]
    vectors = np.zeros((len(texts), sum(encoder.widths)), dtype=np.float16)
    found = np.zeros(len(texts), dtype=bool)
    with optional(path), opened(path) as database:
        for row, key in enumerate(keys):
            query = "SELECT vector, checksum FROM vectors WHERE key = ?"
            stored = database.execute(query, (key,)).fetchone()
            if stored and isinstance(stored[0], bytes) and zlib.crc32(key + stored[0]) == stored[1]:
                vectors[row], found[row] = np.frombuffer(stored[0], dtype=np.float16), True
    missing = np.flatnonzero(~found).tolist()
    vectors[missing] = encoder.embed([texts[row] for row in missing], advance)
    with optional(path), opened(path) as database:
        fresh = ((keys[row], vectors[row].tobytes()) for row in missing)
        database.executemany(
            "REPLACE INTO vectors VALUES (?, ?, ?)",
            ((key, data, zlib.crc32(key + data)) for key, data in fresh),
        )
        now = time.time()
        database.executemany("REPLACE INTO uses VALUES (?, ?)", ((key, now) for key in keys))
        stale = f"SELECT key FROM uses ORDER BY at DESC, key LIMIT -1 OFFSET {MOST_ROWS}"
        for table in ("vectors", "uses"):
            database.execute(f"DELETE FROM {table} WHERE key IN ({stale})")
    return vectors.astype(np.float32)
