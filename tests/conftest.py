"""Fixtures that many test files share. Models are trained once a session, on the demo bots."""

import csv
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from intentd.metadata import TrainingOptions
from intentd.store import Store
from training.examples import Example

ROOT = Path(__file__).parent.parent
SHOP_CSV = ROOT / "training" / "demo" / "shop.csv"
OFFICE_CSV = ROOT / "training" / "demo" / "office.csv"
INTENTD = [sys.executable, "-m", "cli"]


def bot_examples(path):
    """The rows of a demo bot."""
    with path.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    return [
        Example(row["text"], tuple(name for name in row["intent"].split("+") if name != "none"))
        for row in rows
    ]


def train_into(store, name, examples, activate=True, **options):
    """Train and publish in this process, and return the new version's metadata."""
    from training.pipeline import train

    trained = train(examples, TrainingOptions(**options), store.encoders)
    return store.publish(name, trained.model, activate=activate)


def clean_env(**extra):
    """The environment for a child process, without the developer's own intentd settings."""
    inherited = {key: value for key, value in os.environ.items() if not key.startswith("INTENTD_")}
    return inherited | {key: str(value) for key, value in extra.items()}


def program(name):
    """The path of an outside program. Without it a test is skipped, except in CI."""
    path = shutil.which(name) or shutil.which(name, path="/usr/sbin")
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
    return path


@pytest.fixture(scope="session")
def lexical_store(tmp_path_factory):
    """`shop` (the default) and `office`, with no encoder. Read only: to write, use `own_store`."""
    store = Store(tmp_path_factory.mktemp("lexical") / "models")
    train_into(store, "shop", bot_examples(SHOP_CSV), encoder="none")
    train_into(store, "office", bot_examples(OFFICE_CSV), encoder="none")
    return store


@pytest.fixture(scope="session")
def shop_store(tmp_path_factory):
    """`shop` with default settings, so with the real English encoder. Read only."""
    store = Store(tmp_path_factory.mktemp("shop") / "models")
    train_into(store, "shop", bot_examples(SHOP_CSV))
    return store


@pytest.fixture(scope="session")
def office_store(tmp_path_factory):
    """`office` with default settings, so with the real multilingual encoder. Read only."""
    store = Store(tmp_path_factory.mktemp("office") / "models")
    train_into(store, "office", bot_examples(OFFICE_CSV))
    return store


@pytest.fixture
def own_store(lexical_store, tmp_path):
    """A copy of `lexical_store` at `tmp_path / "models"`, where the `cli` fixture looks."""
    return Store(Path(shutil.copytree(lexical_store.root, tmp_path / "models")))


@pytest.fixture
def cli(tmp_path):
    """Run the real command in `tmp_path`. It must succeed, or fail if `ok=False`, and cleanly."""

    def run(*args, ok=True, input=None, env=None):
        result = subprocess.run(
            [*INTENTD, *map(str, args)],
            cwd=tmp_path,
            env=clean_env(**(env or {})),
            input=input or "",
            capture_output=True,
            encoding="utf-8",
            timeout=300,
        )
        assert "Traceback" not in result.stderr, result.stderr
        assert (result.returncode == 0) == ok, result.stdout + result.stderr
        return result

    return run
