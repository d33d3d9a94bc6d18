"""Prepared encoders against sentence-transformers, and a text alone against the same in a batch."""

import random

import numpy as np
import pytest

from tests.encoders import tiny
from tests.encoders.conftest import cosines
from training.encoders.choice import ENGLISH, MULTILINGUAL
from training.encoders.prepare import prepare_encoder

DEFAULTS = [("shop_store", ENGLISH), ("office_store", MULTILINGUAL)]


def assert_batch_equals_single(encoder):
    """Enough texts for the thread pool, with an empty one and one of several windows."""
    draw, words = random.Random(0), " ".join(tiny.TEXTS + tiny.REAL_TEXTS).split()
    lengths = [0, 300, *(draw.randint(1, 40) for _ in range(80))]
    texts = [" ".join(draw.choices(words, k=length)) for length in lengths]
    together = encoder.embed(texts)
    alone = np.vstack([encoder.embed([text]) for text in texts[:16]])
    np.testing.assert_allclose(together[:16], alone, atol=1e-5)
    np.testing.assert_allclose(np.linalg.norm(together, axis=1), 1, atol=1e-5)


@pytest.mark.parametrize(("store", "name"), DEFAULTS)
def test_default_encoders_match_their_float_originals(request, reference, store, name):
    encoder = prepare_encoder(name, request.getfixturevalue(store).encoders)
    layers = np.split(encoder.embed(tiny.REAL_TEXTS), 2, axis=1)
    for found, expected in zip(layers, reference[name.partition("/")[2]], strict=True):
        assert cosines(found, expected).min() > 0.985


@pytest.mark.parametrize(("store", "name"), DEFAULTS)
def test_default_encoders_ignore_batch_mates(request, store, name):
    assert_batch_equals_single(prepare_encoder(name, request.getfixturevalue(store).encoders))


@pytest.mark.parametrize("kind", tiny.ARCHITECTURES)
def test_each_architecture_matches_its_original(tmp_path, prepare, reference, kind):
    encoder = prepare(tiny.tiny_model(tmp_path / kind, kind))
    layers = np.split(encoder.embed(tiny.TEXTS), 2, axis=1)
    for found, expected in zip(layers, reference[kind], strict=True):
        assert cosines(found, expected).min() > 0.999
    assert_batch_equals_single(encoder)


@pytest.mark.parametrize("head", tiny.HEADS_OF_EXPORT)
def test_an_export_matches_its_original_with_any_pooling(tmp_path, prepare, reference, head):
    encoder = prepare(tiny.tiny_export(tmp_path / "t5", head))
    assert cosines(encoder.embed(tiny.TEXTS), reference[f"t5-{head}"]).min() > 0.9995
    assert_batch_equals_single(encoder)


def test_a_published_export_matches_its_original_in_a_third_of_the_size(
    prepare, encoders, reference
):
    encoder = prepare("Xenova/all-MiniLM-L6-v2")
    assert cosines(encoder.embed(tiny.REAL_TEXTS), reference["all-MiniLM-L6-v2"][0]).min() > 0.995
    assert sum(path.stat().st_size for path in (encoders / encoder.info.digest).iterdir()) < 30e6


def test_the_end_of_a_long_text_counts(prepare, folder):
    start = "where is my order " * 40
    first, second = prepare(folder).embed([start + "zzzz zzzz", start + "0000 0000"])
    assert np.abs(first - second).max() > 1e-3
