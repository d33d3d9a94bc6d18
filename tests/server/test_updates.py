"""A running server follows its store."""

import hashlib
import json
import os
import pickle
import shutil
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import numpy as np
import pytest

from intentd.store import Store
from tests.server.conftest import refusal
from tests.servers import SERVE, UVICORN, running_server, wait_until

needs_proc = pytest.mark.skipif(not Path("/proc/self/statm").exists(), reason="reads /proc")


@pytest.fixture
def live(own_store):
    with running_server(own_store.root, poll_seconds=0.02) as server:
        yield server


def stage(store, name="shop"):
    """A copy of version 1 under the next number, not active. Returns its folder."""
    version = store.publish(name, store.load(name, 1), activate=False).version
    return store.folder(name, version)


def truncate(folder):
    os.truncate(folder / "model.joblib", 1000)


def flip_a_bit(folder):
    content = bytearray((folder / "model.joblib").read_bytes())
    content[len(content) // 2] ^= 1
    (folder / "model.joblib").write_bytes(content)


def lose_metadata(folder):
    (folder / "metadata.json").unlink()


def edit_metadata(folder, edit):
    fields = json.loads((folder / "metadata.json").read_bytes())
    edit(fields)
    (folder / "metadata.json").write_text(json.dumps(fields))


def detail(server, name="shop"):
    return server.http.get(f"/models/{name}").json()


def serves(server, version):
    return wait_until(lambda: server.classify("hi")["version"] == version)


def test_new_version_and_rollback_are_served_within_five_seconds_by_default(own_store):
    with running_server(own_store.root) as server:
        stage(own_store)
        for version in (2, 1):
            own_store.activate("shop", version)
            wait_until(lambda: server.classify("hi")["version"] == version, seconds=5)  # noqa: B023
            wait_until(lambda: server.metric("intentd_model_version", model="shop") == version)  # noqa: B023


def point_at(store, version):
    """Unchecked, unlike `activate`, but as atomic, so that no poll finds the file empty."""
    draft = store.root.parent / "draft"
    draft.write_text(version)
    draft.replace(store.root / "shop" / "active")


def test_damaged_version_leaves_previous_one_serving_and_is_reported(own_store, live):
    for damage in (truncate, flip_a_bit, lose_metadata, shutil.rmtree):
        folder = stage(own_store)
        damage(folder)
        point_at(own_store, folder.name)
        error = wait_until(lambda: detail(live)["error"])
        assert folder.name in error
        assert live.classify("hi")["version"] == 1
        wait_until(lambda: live.metric("intentd_model_error", model="shop") == 1)
        wait_until(lambda: [e.get("message") for e in live.events()].count(error) == 1)  # noqa: B023
        assert detail(live, "office")["error"] is None
        own_store.activate("shop", 1)
        wait_until(lambda: live.metric("intentd_model_error", model="shop") == 0)
        assert detail(live)["error"] is None


def test_half_copied_version_is_served_once_the_copy_ends(own_store, live):
    folder = stage(own_store)
    whole = (folder / "model.joblib").read_bytes()
    truncate(folder)
    own_store.activate("shop", 2)
    wait_until(lambda: detail(live)["error"])
    (folder / "model.joblib").write_bytes(whole)
    assert serves(live, 2)


def test_vanished_store_keeps_serving_and_its_replacement_is_loaded(own_store, live, tmp_path):
    replacement = Store(tmp_path / "replacement")
    replacement.publish("shop", own_store.load("office"))
    shutil.rmtree(own_store.root)
    wait_until(lambda: detail(live)["error"])
    assert live.classify("good evening")["intent"] == "greet"
    replacement.root.rename(own_store.root)
    wait_until(lambda: "vacation" in live.classify("hi")["probabilities"])
    assert (detail(live)["version"], detail(live)["error"]) == (1, None)


def test_newer_format_is_one_sentence_saying_what_to_do(own_store, live):
    edit_metadata(stage(own_store), lambda fields: fields.update(format=99))
    point_at(own_store, "2")
    error = wait_until(lambda: detail(live)["error"])
    assert "upgrade intentd" in error
    assert ". " not in error
    assert live.classify("hi")["version"] == 1


def test_model_file_that_names_a_callable_is_refused_without_running_it(own_store, live, tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    folder, content = stage(own_store), pickle.dumps({"weights": Trap()})
    (folder / "model.joblib").write_bytes(content)
    checksum = {"model.joblib": hashlib.sha256(content).hexdigest()}
    edit_metadata(folder, lambda fields: fields["checksums"].update(checksum))
    own_store.activate("shop", 2)
    assert "mkdir" in wait_until(lambda: detail(live)["error"])
    staged = live.http.post("/classify", json={"text": "hi", "version": 2})
    assert "mkdir" in refusal(staged, 503, "model_unavailable")
    assert live.classify("hi")["version"] == 1
    assert not (tmp_path / "ran").exists()


def test_start_falls_back_to_a_version_that_was_active_and_skips_a_ruined_model(own_store):
    stage(own_store)
    truncate(stage(own_store))
    own_store.activate("shop", 3)
    truncate(own_store.folder("office", 1))
    with running_server(own_store.root) as server:
        assert server.classify("hi")["version"] == 1
        assert (detail(server)["versions"], bool(detail(server)["error"])) == ([1, 2, 3], True)
        assert server.http.get("/health/ready").status_code == 200
        ruined = server.http.post("/classify", json={"text": "hi", "model": "office"})
        assert refusal(ruined, 503, "model_unavailable") == detail(server, "office")["error"]
        assert detail(server, "office")["version"] is None


def test_empty_store_says_how_to_train_and_then_keeps_its_first_model(lexical_store, tmp_path):
    store = Store(tmp_path)
    with running_server(tmp_path, poll_seconds=0.02) as server:
        for response in (
            server.http.get("/health/ready"),
            server.http.post("/classify", json={"text": "hi"}),
        ):
            refusal(response, 503, "no_model")
            assert "intentd train" in response.json()["error"]["remedy"]
        wait_until(lambda: "intentd train" in server.log())
        store.publish("zebra", lexical_store.load("shop"))
        store.publish("apple", lexical_store.load("office"))
        wait_until(lambda: len(server.http.get("/models").json()["models"]) == 2)
        assert server.http.get("/health/ready").status_code == 200
        assert server.classify("hi")["model"] == "zebra"


def test_named_default_model_must_exist_for_the_server_to_be_ready(own_store):
    with running_server(own_store.root, default_model="help", poll_seconds=0.02) as server:
        assert "help" in refusal(server.http.get("/health/ready"), 503, "no_model")
        own_store.publish("help", own_store.load("office"))
        wait_until(lambda: server.http.get("/health/ready").is_success)
        assert server.classify("hi")["model"] == "help"
        assert server.http.get("/status").json()["model_file"] == "help/1"


def test_staged_versions_answer_on_request_and_only_the_latest_two_stay_loaded(own_store, live):
    folders = [stage(own_store) for _ in range(3)]
    wait_until(lambda: detail(live)["versions"] == [1, 2, 3, 4])
    with ThreadPoolExecutor(6) as pool:
        for version in (2, 3, 4):
            answers = pool.map(lambda v: live.classify("hi", version=v), [version] * 6)
            assert {answer["version"] for answer in answers} == {version}
    assert live.classify("hi")["version"] == 1

    def status(version):
        return live.http.post("/classify", json={"text": "hi", "version": version}).status_code

    for folder in folders:
        truncate(folder)  # Only a version that is still in memory can answer now.
    assert [status(version) for version in (1, 2, 3, 4)] == [200, 503, 200, 200]
    shutil.rmtree(folders[-1])
    wait_until(lambda: status(4) == 404)


@needs_proc
def test_many_models_share_one_encoder(shop_store, tmp_path):
    store = Store(Path(shutil.copytree(shop_store.root, tmp_path / "models")))
    encoder = store.encoders / store.metadata("shop", 1).encoder.digest
    encoder_megabytes = sum(file.stat().st_size for file in encoder.iterdir()) / 2**20
    model_megabytes = (store.folder("shop", 1) / "model.joblib").stat().st_size / 2**20
    with running_server(store.root, poll_seconds=0.02) as server:
        before, model = server.megabytes(), store.load("shop")
        for number in range(8):
            store.publish(f"bot{number}", model)
        wait_until(lambda: server.metric("intentd_model_version") == 9)
        assert server.megabytes() - before < 8 * (model_megabytes + encoder_megabytes / 3)


@needs_proc
def test_fifty_swaps_under_traffic_on_two_workers_lose_no_request_and_no_memory(own_store):
    model = own_store.load("shop")
    outcomes, stop = Counter(), threading.Event()

    def send(server, number):
        # New connections, so that both workers get some.
        limits = httpx.Limits(max_keepalive_connections=0)
        texts = ["good evening"] * (1 + number * 50)
        with httpx.Client(base_url=server.url, limits=limits, trust_env=False) as http:
            while not stop.wait(0.002):
                if number:
                    results = http.post("/classify/batch", json={"texts": texts}).json()["results"]
                    answer = results[0]
                else:
                    answer = http.post("/classify", json={"text": texts[0]}).json()
                outcomes[answer["version"], answer["intent"]] += 1

    def both_workers_logged(event, count):
        return wait_until(lambda: server.log().count(f'"{event}","model":"shop"') == 2 * count)

    with (
        running_server(own_store.root, workers=2, poll_seconds=0.01, access_log="no") as server,
        ThreadPoolExecutor(2) as pool,
    ):
        both_workers_logged("model_loaded", 1)
        senders = [pool.submit(send, server, number) for number in range(2)]
        good, damaged, memory = {1}, set(), []
        try:
            while len(good) <= 50:
                version = own_store.publish("shop", model, activate=False).version
                if version % 6 == 0:
                    flip_a_bit(own_store.folder("shop", version))
                (damaged if version % 6 == 0 else good).add(version)
                own_store.activate("shop", version)
                both_workers_logged("model_error", len(damaged))
                both_workers_logged("model_loaded", len(good))
                memory.append(server.megabytes())
        finally:
            stop.set()
        for sender in senders:
            sender.result()
    assert len(damaged) >= 9
    assert {intent for _, intent in outcomes} == {"greet"}
    assert {version for version, _ in outcomes} <= good
    assert len(outcomes) > 25
    # Were old versions kept, the last forty would add about eighty times one model's size.
    size = (own_store.folder("shop", 1) / "model.joblib").stat().st_size / 2**20
    early, late = np.median(memory[5:15]), np.median(memory[-10:])
    print(f"{outcomes.total():,} answers, {len(damaged)} damaged; {early:.0f} MB, then {late:.0f}.")
    assert late - early < 20 * size


@pytest.mark.parametrize("command", [SERVE, UVICORN], ids=["serve", "uvicorn"])
def test_metrics_add_up_over_two_workers(lexical_store, command, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    limits = httpx.Limits(max_keepalive_connections=0)
    with (
        running_server(lexical_store.root, command=(*command, "--workers", "2")) as server,
        httpx.Client(base_url=server.url, limits=limits, trust_env=False) as http,
    ):
        by_worker = Counter()

        def reached_both_workers():
            for text in ("good evening", "qzx vbnk"):
                response = http.post("/classify", json={"text": text})
                by_worker[response.headers["x-request-id"].split("-")[0]] += 1
            return len(by_worker) == 2

        wait_until(reached_both_workers)
        total = by_worker.total()
        server.http = http
        wait_until(lambda: server.metric("intentd_requests_total", route="/classify") == total)
        for _ in range(3):
            assert server.metric("intentd_request_seconds_count", route="/classify") == total
            assert server.metric("intentd_messages_total", encoder="false") == total
            assert server.metric("intentd_messages_total", matched="false") == total / 2
            assert server.metric("intentd_intents_total", intent="greet") == total / 2
            assert server.metric("intentd_model_version", model="shop") == 1
    if command is SERVE:
        assert not list(tmp_path.glob("intentd-metrics-*"))
