import json
import resource
import shlex
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from intentd.store import Store
from tests.conftest import INTENTD, SHOP_CSV, clean_env
from tests.servers import free_port, running_server

SHOP_LINES = SHOP_CSV.read_text(encoding="utf-8").splitlines(keepends=True)


def stored_files(store):
    return {path: path.read_bytes() for path in store.root.rglob("*") if path.is_file()}


def shop_without(tmp_path, intents):
    kept = [line for line in SHOP_LINES if line.strip().rpartition(",")[2] not in intents]
    (tmp_path / "fewer.csv").write_text("".join(kept), encoding="utf-8")
    return "fewer.csv"


def no_hub(tmp_path):
    """An empty hub cache, and a hub address on loopback where nothing listens."""
    return {"HF_HOME": tmp_path / "hub", "HF_ENDPOINT": f"http://127.0.0.1:{free_port()}"}


@pytest.mark.parametrize("algorithm", ["kernel", "logreg"])
def test_training_reports_publishes_and_then_classifies(cli, tmp_path, algorithm):
    extra = "hello and thank you,greet+thanks\nwho won the match,NONE\n"
    (tmp_path / "faq.csv").write_text("".join(SHOP_LINES) + extra, encoding="utf-8")
    result = cli("train", "faq.csv", "--encoder", "none", "--algorithm", algorithm)
    stored = Store(tmp_path / "models").metadata("default", 1)
    assert len(stored.intents) == 17
    assert f"Held-out accuracy: {stored.metrics.accuracy:.1%}" in result.stdout
    weakest = min(stored.intents, key=lambda intent: stored.per_intent[intent].f1)
    assert result.stdout.split("Weakest intents:\n")[1].splitlines()[1].split()[0] == weakest
    assert "..." in result.stderr, "progress"
    assert cli("classify", "please cancel my order").stdout.startswith("cancel_order\t")


def test_retraining_keeps_the_stored_options_and_says_what_changed(cli, own_store, tmp_path):
    cli("train", SHOP_CSV, "--name", "shop", "--threshold", "0.7", "--algorithm", "logreg")
    flags = ("--name", "shop", "--threshold=auto", "--param", "C=3")
    result = cli("train", shop_without(tmp_path, ["discount"]), *flags)
    assert "C: default -> 3" in result.stdout
    options = own_store.load("shop").metadata.options
    assert (options.algorithm, options.encoder, options.threshold) == ("logreg", "none", None)
    assert "algorithm logreg" in result.stderr
    for line in ("Since version 2", "removed: discount", "threshold: 0.7 -> auto", "% -> "):
        assert line in result.stdout


def test_no_activate_stages_a_version_that_can_be_tried(cli, own_store):
    result = cli("train", SHOP_CSV, "--name", "shop", "--no-activate", "--json")
    report = json.loads(result.stdout)
    assert (report["version"], report["active"], own_store.active("shop")) == (2, False, 1)
    assert report["changes"]["data_changed"] is False
    assert json.loads(cli("classify", "hi", "--version", 2, "--json").stdout)["version"] == 2


def test_losing_over_a_third_of_the_intents_is_staged_until_confirmed(cli, own_store, tmp_path):
    store = Store(own_store.root.rename(tmp_path / "my models"))
    intents = store.metadata("shop", 1).intents
    flags = ("--name", "shop", "--models", store.root)
    cli("train", shop_without(tmp_path, intents[:2]), *flags)
    cli("train", shop_without(tmp_path, intents[:7]), *flags)  # Exactly a third of 15.
    result = cli("train", shop_without(tmp_path, intents[:11]), *flags, ok=False)
    assert (store.active("shop"), store.versions("shop")) == (3, [1, 2, 3, 4])
    cli(*shlex.split(result.stderr.split("run: intentd ")[1]))
    assert store.active("shop") == 4


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["missing.csv"], "missing.csv"),
        (["empty.csv"], "empty.csv"),
        (["columns.csv"], "columns.csv"),
        ([SHOP_CSV, "--threshold", "0,6"], "such as 0.6"),
        ([SHOP_CSV, "--threshold", "nan"], "--threshold"),
        ([SHOP_CSV, "--algorithm", "magic"], "kernel"),
        ([SHOP_CSV, "--encoder", "./mistyped"], "mistyped"),
        ([SHOP_CSV, "--name", "../outside"], "cannot name a model"),
    ],
)
def test_bad_input_gets_one_message_and_changes_nothing(cli, own_store, tmp_path, arguments, cause):
    (tmp_path / "empty.csv").touch()
    (tmp_path / "columns.csv").write_text("text\nhello\nbye\n")
    before = stored_files(own_store)
    result = cli("train", "--name", "shop", *arguments, ok=False)
    assert result.stderr.count("Error:") == 1
    assert cause in result.stderr.split("Error:")[1]
    assert stored_files(own_store) == before


def test_rows_may_be_documents_of_up_to_a_megabyte(cli, tmp_path):
    def document(topic, length):
        return " ".join(f"part {n % 500} of the {topic}" for n in range(length // 10))[:length]

    sizes = {"warranty": (900, 5_000, 10**6), "invoice": (900, 5_000, 20_000)}
    rows = [f"{document(topic, size)},{topic}\n" for topic in sizes for size in sizes[topic]]
    (tmp_path / "long.csv").write_text("text,intent\n" + "".join(rows))
    cli("train", "long.csv", "--encoder", "none")
    model = Store(tmp_path / "models").load()
    assert model.classify(document("warranty", 10**6)).intent == "warranty"
    assert model.classify(document("invoice", 3_000)).intent == "invoice"


def test_concurrent_trainings_do_not_collide(cli, tmp_path):
    with ThreadPoolExecutor() as pool:
        runs = pool.map(lambda _: cli("train", SHOP_CSV, "--encoder", "none", "--json"), range(3))
    assert sorted(json.loads(run.stdout)["version"] for run in runs) == [1, 2, 3]
    store = Store(tmp_path / "models")
    assert store.active("default") == 3
    assert {store.load("default", n).classify("hello").intent for n in (1, 2, 3)} == {"greet"}


def test_a_write_that_fails_half_way_changes_nothing(own_store):
    before = stored_files(own_store)
    result = subprocess.run(
        [*INTENTD, "train", SHOP_CSV, "--name", "shop", "--models", own_store.root],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000)),
        env=clean_env(PYTHONDONTWRITEBYTECODE=1),
        capture_output=True,
        text=True,
    )
    assert result.returncode == 1
    assert result.stderr.splitlines()[-1].startswith("Error: Cannot write to")
    assert stored_files(own_store) == before


def test_without_the_hub_training_fails_and_names_the_way_out(cli, tmp_path):
    assert "--encoder none" in cli("train", SHOP_CSV, env=no_hub(tmp_path), ok=False).stderr
    assert Store(tmp_path / "models").names() == []


def test_a_copied_store_serves_and_retrains_with_no_hub(cli, shop_store, tmp_path, monkeypatch):
    store = Store(shutil.copytree(shop_store.root, tmp_path / "models"))
    for key, value in no_hub(tmp_path).items():
        monkeypatch.setenv(key, str(value))
    cli("train", shop_without(tmp_path, ["discount"]), "--name", "shop")
    assert store.metadata("shop", 2).encoder == shop_store.metadata("shop", 1).encoder
    with running_server(store.root) as server:
        answer = server.classify("I would like to get my money back")
    assert (answer["version"], answer["intent"]) == (2, "refund")
