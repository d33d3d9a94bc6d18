import os
from importlib.util import find_spec

import numpy as np
import pytest

from intentd.arrays import unit_rows
from tests.encoders import tiny
from training.encoders.prepare import prepare_encoder


def cosines(found, expected):
    return (unit_rows(found.copy()) * unit_rows(expected.copy())).sum(axis=1)


@pytest.fixture(scope="session")
def reference():
    """What sentence-transformers gives in floating point. `make_reference.py` writes it."""
    with np.load(tiny.REFERENCE / "embeddings.npz") as stored:
        return dict(stored)


@pytest.fixture
def encoders(tmp_path):
    return tmp_path / "models" / "encoders"


@pytest.fixture
def folder(tmp_path):
    """A tiny BERT."""
    return tiny.tiny_model(tmp_path / "tiny")


@pytest.fixture
def prepare(encoders):
    return lambda name: prepare_encoder(str(name), encoders)


@pytest.fixture(scope="session")
def deep():
    """Without the `deep` extra a test is skipped, except in CI."""
    if find_spec("torch") is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("PyTorch is not installed")
