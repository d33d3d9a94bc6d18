"""The embedding cache saves work, stays bounded, and never changes a result."""

import random
import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pytest

from tests.encoders import tiny
from training.encoders import cache

TEXTS = [f"order {number}" for number in range(60)]


class Watched:
    """A real encoder behind the cache, and the texts that last had to be encoded."""

    def __init__(self, encoder, folder):
        self.encoder, self.folder, self.file = encoder, folder, folder / "embeddings.sqlite"
        self.info, self.widths = encoder.info, encoder.widths

    def embed(self, texts, advance):
        self.encoded = texts
        return self.encoder.embed(texts)

    def __call__(self, texts):
        return cache.embed_cached(self, texts, self.folder, lambda done, total: None)


@pytest.fixture
def cached(prepare, folder, encoders):
    return Watched(prepare(folder), encoders / "cache")


def test_only_new_texts_are_encoded_and_the_rest_are_the_same(cached):
    first = cached(TEXTS)
    np.testing.assert_allclose(first, cached.encoder.embed(TEXTS), atol=1e-3)
    np.testing.assert_array_equal(cached(["new", *TEXTS])[1:], first)
    assert cached.encoded == ["new"]


def test_encoders_do_not_share_embeddings(cached, prepare, tmp_path):
    cached(TEXTS)
    other = Watched(prepare(tiny.tiny_model(tmp_path / "other", "mpnet")), cached.folder)
    other(TEXTS)
    assert other.encoded == TEXTS


def test_the_texts_used_longest_ago_make_room(cached, monkeypatch):
    monkeypatch.setattr(cache, "MOST_ROWS", 40)
    old, idle, new = TEXTS[:20], TEXTS[20:40], TEXTS[40:]
    for texts in (old, idle, old, new):
        cached(texts)
    cached(TEXTS)
    assert cached.encoded == idle
    with closing(sqlite3.connect(cached.file)) as database:
        for table in ("vectors", "uses"):
            assert database.execute(f"SELECT count(*) FROM {table}").fetchone() == (40,)


@pytest.mark.parametrize(
    "harm",
    [
        lambda file: shutil.rmtree(file.parent),
        lambda file: file.write_bytes(b"not a database" * 99),
        lambda file: file.write_bytes(file.read_bytes()[:5000]),
    ],
    ids=["deleted", "overwritten", "cut short"],
)
def test_a_lost_cache_fills_again(cached, harm):
    first = cached(TEXTS)
    harm(cached.file)
    np.testing.assert_array_equal(cached(TEXTS), first)
    cached(TEXTS)
    assert cached.encoded == []


def test_a_damaged_vector_is_encoded_again(cached):
    first = cached(TEXTS)
    stored = first[7].astype(np.float16).tobytes()
    cached.file.write_bytes(cached.file.read_bytes().replace(stored, stored[::-1]))
    np.testing.assert_array_equal(cached(TEXTS), first)
    assert cached.encoded == [TEXTS[7]]


def test_flipped_bits_change_no_result(cached):
    first, draw = cached(TEXTS), random.Random(0)
    intact = cached.file.read_bytes()
    for _ in range(100):
        damaged = bytearray(intact)
        for place in draw.sample(range(len(damaged)), 20):
            damaged[place] ^= 1 << draw.randrange(8)
        cached.file.write_bytes(damaged)
        np.testing.assert_allclose(cached(TEXTS), first, atol=1e-3)


def test_a_cache_that_cannot_be_written_is_done_without(cached):
    cached.folder.write_text("a file where the folder belongs")
    np.testing.assert_allclose(cached(TEXTS), cached.encoder.embed(TEXTS), atol=1e-3)
