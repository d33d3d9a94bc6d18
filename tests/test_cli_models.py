import json
import shutil
from importlib.metadata import version

import pytest

from tests.conftest import SHOP_CSV


@pytest.fixture
def store(own_store):
    """Version 1 of shop was active, 2 is, and 3 is staged."""
    model = own_store.load("shop")
    own_store.publish("shop", model)
    own_store.publish("shop", model, activate=False)
    return own_store


def test_list_shows_every_version_and_its_status(cli, store):
    assert [line.split()[:3] for line in cli("models", "list").stdout.splitlines()[1:]] == [
        ["office", "1", "active"],
        ["shop", "1", "previous"],
        ["shop", "2", "active"],
        ["shop", "3", "staged"],
    ]


def test_list_reports_a_damaged_version_among_the_others(cli, store):
    (store.folder("shop", 1) / "model.joblib").write_bytes(b"cut")
    (shop,) = json.loads(cli("models", "list", "--name", "shop", "--json").stdout)["models"]
    assert (shop["active"], shop["default"]) == (2, True)
    assert [bool(entry["error"]) for entry in shop["versions"]] == [True, False, False]


def test_list_reports_a_version_that_was_copied_without_its_encoder(cli, shop_store, tmp_path):
    assert "unreadable" not in cli("models", "list", "--models", shop_store.root).stdout
    shutil.copytree(shop_store.root / "shop", tmp_path / "models" / "shop")
    result = cli("models", "list")
    assert "unreadable" in result.stdout and "encoders" in result.stderr


def test_list_prints_nothing_for_an_empty_store(cli):
    """docker-compose.yml chooses between the demo and the server by this."""
    result = cli("models", "list")
    assert result.stdout == ""
    assert "intentd train" in result.stderr


def test_a_rollback_lasts(cli, store):
    cli("models", "activate", "shop", 1)
    assert json.loads(cli("classify", "hi", "--json").stdout)["version"] == 1


def test_a_retrain_prints_the_command_that_undoes_it(cli, store):
    said = cli("train", SHOP_CSV, "--name", "shop").stderr
    assert store.active("shop") == 4
    cli(*said.partition("To roll back, run: intentd ")[2].split())
    assert store.active("shop") == 2


def test_a_damaged_or_missing_version_is_not_activated(cli, store):
    (store.folder("shop", 3) / "model.joblib").write_bytes(b"cut")
    assert "checksum" in cli("models", "activate", "shop", 3, ok=False).stderr
    assert "1, 2, 3" in cli("models", "activate", "shop", 7, ok=False).stderr
    assert store.active("shop") == 2


def test_prune_says_what_it_deleted(cli, store):
    assert cli("models", "prune").stdout == "Nothing to prune.\n"
    assert "Deleted shop: version 1\n" in cli("models", "prune", "--keep", 1).stdout
    assert store.versions("shop") == [2, 3]


def test_version_prints_the_release(cli):
    assert cli("--version").stdout == f"intentd {version('intentd')}\n"
