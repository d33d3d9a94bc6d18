import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from intentd.errors import DamagedModelError, ModelNotFoundError, OptionError, StoreError
from intentd.pruning import prune
from intentd.store import Store
from tests.conftest import ROOT, SHOP_CSV

QUESTION = "where is my order"


def add_versions(store, count, name="shop", activate=True):
    model = store.load("shop")
    return [store.publish(name, model, activate).version for _ in range(count)]


def test_a_published_model_answers_as_it_did_before(lexical_store, tmp_path):
    model = lexical_store.load("shop")
    store = Store(tmp_path)
    store.publish("кадры", model)
    answer = store.load().classify(QUESTION)
    assert (answer.model, answer.version) == ("кадры", 1)
    assert answer.probabilities == model.classify(QUESTION).probabilities


def test_an_empty_store_says_how_to_train_and_is_not_created(tmp_path):
    with pytest.raises(ModelNotFoundError, match="intentd train"):
        Store(tmp_path / "models").load()
    assert not list(tmp_path.iterdir())


def test_the_first_model_stays_the_default(own_store):
    add_versions(own_store, 1, name="default")
    assert own_store.default_name() == "shop"
    shutil.rmtree(own_store.root / "shop")
    with pytest.raises(ModelNotFoundError, match="default, office"):
        own_store.load()


def test_copied_model_folders_make_a_store_whose_default_is_the_oldest(lexical_store, tmp_path):
    shutil.copytree(lexical_store.root / "shop", tmp_path / "z-renamed")
    shutil.copytree(lexical_store.root / "office", tmp_path / "office")
    assert Store(tmp_path).load().classify(QUESTION).model == "z-renamed"


def test_a_number_is_never_reused(own_store):
    assert add_versions(own_store, 2, activate=False) == [2, 3]
    shutil.rmtree(own_store.root / "shop" / "3")
    assert add_versions(own_store, 1) == [4]


def test_activations_run_from_the_latest_and_leave_out_staged_versions(own_store):
    add_versions(own_store, 2)
    add_versions(own_store, 1, activate=False)
    own_store.activate("shop", 2)
    assert own_store.activations("shop") == [2, 3, 1]
    assert Store(own_store.root).load("shop").metadata.version == 2


def test_a_model_that_was_only_staged_says_how_to_activate_it(own_store):
    add_versions(own_store, 1, name="new", activate=False)
    with pytest.raises(ModelNotFoundError, match="intentd models activate new 1"):
        own_store.load("new")


@pytest.mark.parametrize("content", [b"1", b" 1\r\n", b"\xef\xbb\xbf1\n"])
def test_the_active_file_may_be_written_in_an_editor(own_store, content):
    (own_store.root / "shop" / "active").write_bytes(content)
    assert own_store.active("shop") == 1


@pytest.mark.parametrize("content", [b"", b"one", b"\xff\xfe", b"-1", b"../office/1", b"9" * 9000])
def test_a_damaged_active_file_is_reported_and_the_history_remains(own_store, content):
    (own_store.root / "shop" / "active").write_bytes(content)
    with pytest.raises(DamagedModelError, match="models activate shop 1"):
        own_store.active("shop")
    assert own_store.activations("shop") == [1]


@pytest.mark.parametrize(
    "name", ["", ".", "..", "../shop", "a/b", "a\\b", "a\n", "a\0", "-a", "Encoders", "x" * 65]
)
def test_a_name_that_is_not_a_plain_folder_name_is_refused(own_store, name):
    with pytest.raises(OptionError, match="cannot name a model"):
        add_versions(own_store, 1, name=name)
    with pytest.raises(ModelNotFoundError):
        own_store.load(name, 1)


def test_a_version_is_as_readable_as_the_store(own_store):
    """A server often runs as another user, and temporary folders are private by default."""
    add_versions(own_store, 1)
    assert (own_store.root / "shop" / "2").stat().st_mode == own_store.root.stat().st_mode


def test_concurrent_publishers_each_get_their_own_number(own_store):
    with ThreadPoolExecutor(4) as pool:
        taken = pool.map(lambda _: add_versions(Store(own_store.root), 3), range(4))
    assert sorted(number for numbers in taken for number in numbers) == list(range(2, 14))
    assert own_store.activations("shop") == list(range(13, 0, -1))


@pytest.mark.parametrize("fault", ["kill", "full"])
@pytest.mark.parametrize("action", ["publish", "first", "activate", "prune"])
def test_an_interruption_at_any_point_leaves_the_store_whole(own_store, tmp_path, action, fault):
    add_versions(own_store, 1)
    model = own_store.load("shop")
    out = tmp_path / "out"
    command = [sys.executable, "-m", "tests.interrupt", own_store.root, out, action, fault]
    subprocess.run(command, cwd=ROOT, check=True)
    steps = max(int(path.name) for path in out.iterdir())
    assert steps > 5
    states = set()
    for store in (Store(out / str(step)) for step in range(1, steps + 1)):
        versions = store.versions("shop") if store.names() else []
        for version in versions:
            assert store.load("shop", version).classify(QUESTION).intent == "order_status"
        active = store.load().metadata.version if store.activations("shop") else None
        states.add((active, *versions))
        assert store.publish("shop", model).version > max(versions, default=0)
        prune(store, keep=1)
        assert [path.name for path in store.root.rglob(".*")] == [".lock"]
    assert (
        states
        == {
            "publish": {(2, 1, 2), (2, 1, 2, 3), (3, 1, 2, 3)},
            "first": {(None,), (None, 1), (1, 1)},
            "activate": {(2, 1, 2), (1, 1, 2)},
            "prune": {(2, 1, 2), (2, 2)},
        }[action]
    )


def test_a_store_that_cannot_be_written_says_so(lexical_store, tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(StoreError, match="Cannot write to"):
        Store(tmp_path / "file").publish("shop", lexical_store.load())


def test_pruning_keeps_the_newest_and_the_active_version(own_store):
    add_versions(own_store, 5)
    own_store.activate("shop", 2)
    assert prune(own_store, keep=2, dry_run=True).versions == {"shop": [1, 3, 4]}
    assert own_store.versions("shop") == [1, 2, 3, 4, 5, 6]
    prune(own_store, keep=2)
    assert (own_store.versions("shop"), own_store.versions("office")) == ([2, 5, 6], [1])


def test_pruning_keeps_the_fallback_of_a_damaged_active_version(own_store):
    add_versions(own_store, 2)
    (own_store.root / "shop" / "3" / "model.joblib").write_bytes(b"")
    prune(own_store, keep=1)
    assert own_store.versions("shop") == [2, 3]


def test_pruning_waits_for_the_publishing_lock(own_store):
    add_versions(own_store, 1)
    with ThreadPoolExecutor() as pool:
        with own_store.locked():
            pruning = pool.submit(prune, own_store, 1)
            with pytest.raises(TimeoutError):
                pruning.result(timeout=0.3)
        assert pruning.result().versions == {"shop": [1]}


def test_an_encoder_is_pruned_with_the_last_version_that_needs_it(shop_store, own_store):
    shutil.copytree(shop_store.encoders, own_store.encoders, dirs_exist_ok=True)
    digest = own_store.publish("shop", shop_store.load()).encoder.digest
    own_store.publish("other", shop_store.load())
    lexical = own_store.load("shop", 1)
    own_store.publish("shop", lexical)
    assert prune(own_store, keep=1).encoders == []
    own_store.publish("other", lexical)
    assert prune(own_store, keep=1).encoders == [digest]
    assert not (own_store.encoders / digest).exists()


def test_pruning_spares_the_encoder_of_a_training_that_has_not_published(own_store):
    (own_store.root / ".training-killed").touch()
    with own_store.training():
        (own_store.encoders / ("a" * 32)).mkdir(parents=True)
        assert prune(own_store, keep=1).encoders == []
    assert prune(own_store, keep=1).encoders == ["a" * 32]


def test_pruning_clears_the_encoder_that_a_killed_training_was_preparing(own_store):
    dies_at_first_rename = (
        "import os, sys; from cli.main import main\n"
        "sys.addaudithook(lambda event, args: event == 'os.rename' and 'encoders' in str(args[1])"
        " and os._exit(9)); main()"
    )
    flags = ["--name", "shop", "--encoder", "auto", "--models", own_store.root]
    killed = subprocess.run([sys.executable, "-c", dies_at_first_rename, "train", SHOP_CSV, *flags])
    assert killed.returncode == 9 and any(own_store.encoders.iterdir())
    assert own_store.load().classify(QUESTION).version == 1
    assert prune(own_store, keep=1).freed_bytes > 10**7
    assert not any(own_store.encoders.iterdir())


def test_pruning_spares_encoders_that_an_unreadable_version_might_need(own_store):
    (own_store.encoders / ("a" * 32)).mkdir(parents=True)
    (own_store.root / "office" / "1" / "metadata.json").write_text('{"format": 99}')
    assert prune(own_store, keep=1).encoders == []
