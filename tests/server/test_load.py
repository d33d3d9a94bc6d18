"""Limits, queues and shutdown, against a server whose scoring threads the tests can hold up."""

import json
import os
import signal
import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from http.client import HTTPResponse

import httpx
import pytest

from tests.server.conftest import refusal
from tests.servers import SERVE, running_server, wait_until

RIGGED = (sys.executable, "-m", "tests.server.rigged", "serve")
LONG = " and so on" * 200


@contextmanager
def rigged_server(store, folder, threads=1, **settings):
    (folder / "batches").touch()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("BATCH_LOG", str(folder / "batches"))
        with running_server(store.root, command=RIGGED, threads=threads, **settings) as server:
            server.batches = lambda: [int(n) for n in (folder / "batches").read_text().split()]
            yield server


@pytest.fixture(scope="module")
def rigged(lexical_store, tmp_path_factory):
    with rigged_server(
        lexical_store,
        tmp_path_factory.mktemp("rigged"),
        max_short_queue_work=1_000,
        max_bulk_queue_work=50_000,
        max_body_bytes=200_000,
        upload_seconds=1,
    ) as server:
        yield server


@contextmanager
def held(server, folder, padding=""):
    """Keep one lane's only thread busy until the block ends: the bulk lane's, with `LONG`."""
    gate = folder / "gate"
    with ThreadPoolExecutor(1) as pool:
        body = {"text": f"hold {gate}{padding}"}
        holder = pool.submit(server.http.post, "/classify", json=body)
        try:
            wait_until(gate.with_suffix(".started").exists)
            yield holder
        finally:
            gate.touch()


@contextmanager
def sent(server, path, body, declared=None, turns=3):
    """A request on a connection of its own, which the server has read. Its answer is not read."""
    content = json.dumps(body).encode()
    head = f"POST {path} HTTP/1.1\r\nHost: test\r\n"
    head += f"Content-Length: {declared or len(content)}\r\n\r\n"
    with socket.create_connection(("127.0.0.1", server.port), timeout=30) as connection:
        connection.sendall(head.encode() + content)
        for _ in range(turns):  # Each round trip is a turn or more of the server's loop.
            server.http.get("/health/live")
        yield connection


def reply(connection):
    with HTTPResponse(connection) as response:
        response.begin()
        return response.status, json.loads(response.read())


def test_default_limits_admit_their_stated_sizes_and_name_what_is_over(server):
    def batch(texts, **options):
        return server.http.post("/classify/batch", json={"texts": texts, **options})

    server.classify("я" * 32_000)
    assert len(batch(["hello"] * 1_000).json()["results"]) == 1_000
    assert batch([]).json() == {"results": []}
    too_long = server.http.post("/classify", json={"text": "a" * 32_001})
    assert "32,000" in refusal(too_long, 422, "text_too_long")
    assert "texts[1]" in refusal(batch(["hi", "a" * 32_001]), 422, "text_too_long")
    assert "1,000" in refusal(batch([""] * 1_001), 422, "batch_too_large")
    assert "1,000,000" in refusal(batch(["a" * 32_000] * 32), 413, "too_much_work")
    refusal(batch(["a" * 32_000] * 2, explain=True), 413, "too_much_work")


def test_large_body_is_refused_whether_or_not_its_size_is_declared(rigged):
    with sent(rigged, "/classify", {}, declared=10**12) as connection:
        assert reply(connection)[0] == 413
    chunks = (b" " * 50_000 for _ in range(5))
    assert "200,000" in refusal(
        rigged.http.post("/classify", content=chunks), 413, "body_too_large"
    )
    chunks = iter([b'{"text":', b" " * 150_000, b'"hi"}'])
    assert rigged.http.post("/classify", content=chunks).json()["intent"] == "greet"


def test_stalled_uploads_hold_bounded_memory_for_a_bounded_time(rigged):
    with ExitStack() as stack:
        stalled = [
            stack.enter_context(sent(rigged, "/classify", "x" * 190_000, declared=199_000))
            for _ in range(12)
        ]
        assert rigged.classify("hi")["intent"] == "greet"
        assert {reply(connection)[0] for connection in stalled} == {408, 429}
    padded = b'{"text": "hi"}' + b" " * 190_000
    assert rigged.http.post("/classify", content=padded).status_code == 200


def test_messages_and_probes_do_not_wait_behind_a_long_text(rigged, tmp_path):
    with held(rigged, tmp_path, LONG) as document:
        assert rigged.classify("hi")["intent"] == "greet"
        assert rigged.classify("queued: how do I get a refund")["intent"] == "refund"
        assert rigged.http.get("/health/ready").status_code == 200
        assert not document.done()
    assert document.result().status_code == 200


def test_waiting_requests_are_scored_as_one_batch_with_their_own_options(rigged, tmp_path):
    with ExitStack() as stack:
        with held(rigged, tmp_path):
            waiting = [
                stack.enter_context(sent(rigged, "/classify", {"text": "queued", "top_k": k}))
                for k in range(1, 6)
            ]
        sizes = [len(reply(connection)[1]["probabilities"]) for connection in waiting]
    assert sizes == [1, 2, 3, 4, 5]
    assert rigged.batches()[-2:] == [1, 5]


def test_connections_that_pile_up_are_accepted_together(rigged):
    before = len(rigged.batches())
    with ExitStack() as stack:
        rigged.process.send_signal(signal.SIGSTOP)
        os.waitpid(rigged.process.pid, os.WUNTRACED)
        try:
            waiting = [
                stack.enter_context(sent(rigged, "/classify", {"text": "queued"}, turns=0))
                for _ in range(16)
            ]
        finally:
            rigged.process.send_signal(signal.SIGCONT)
        assert {reply(connection)[0] for connection in waiting} == {200}
    assert rigged.batches()[before] > 8


def test_low_limit_on_open_files_does_not_turn_clients_away(lexical_store):
    limited = ("sh", "-c", 'ulimit -Sn 100 && exec "$@"', "sh", *SERVE)
    with running_server(lexical_store.root, command=limited) as server, ExitStack() as stack:
        clients = [
            stack.enter_context(sent(server, "/classify", {"text": "hi"}, turns=0))
            for _ in range(120)
        ]
        assert {reply(connection)[0] for connection in clients} == {200}


def test_requests_for_two_models_wait_together_and_each_gets_its_own(rigged, tmp_path):
    names = ["shop", "office", "shop", "office"]
    with ExitStack() as stack:
        with held(rigged, tmp_path):
            waiting = [
                stack.enter_context(sent(rigged, "/classify", {"text": "queued", "model": name}))
                for name in names
            ]
        assert [reply(connection)[1]["model"] for connection in waiting] == names


def test_large_batch_takes_turns_with_a_later_request(rigged, tmp_path):
    second_gate = tmp_path / "second"
    texts = ["hello there, how are you"] * 900 + [f"hold {second_gate}"]
    with ExitStack() as stack:
        stack.callback(second_gate.touch)
        with held(rigged, tmp_path, LONG):
            large = stack.enter_context(sent(rigged, "/classify/batch", {"texts": texts}))
            later = stack.enter_context(sent(rigged, "/classify", {"text": "queued" + LONG}))
        assert reply(later)[0] == 200
        second_gate.touch()
        assert len(reply(large)[1]["results"]) == 901


def test_one_batch_is_shared_between_threads(shop_store, tmp_path):
    gates = [tmp_path / "first", tmp_path / "middle"]
    texts = [text.ljust(200) for gate in gates for text in [f"hold {gate}", *["hi"] * 9]]
    with rigged_server(shop_store, tmp_path, threads=2) as server, ExitStack() as stack:
        batch = stack.enter_context(sent(server, "/classify/batch", {"texts": texts}))
        for gate in gates:
            wait_until(gate.with_suffix(".started").exists)
        for gate in gates:
            gate.touch()
        assert len(reply(batch)[1]["results"]) == 20


def test_full_queue_refuses_at_once_while_probes_answer_and_then_recovers(rigged, tmp_path):
    body = {"text": "queued " * 138}
    with held(rigged, tmp_path), sent(rigged, "/classify", body):
        refused = rigged.http.post("/classify", json=body)
        refusal(refused, 429, "overloaded")
        assert refused.headers["retry-after"] == "1"
        assert rigged.http.get("/health/ready").status_code == 200
        assert rigged.classify("hi")["intent"] == "greet"
    assert rigged.http.post("/classify", json=body).status_code == 200


def test_work_for_a_client_that_has_gone_is_dropped_and_frees_its_room(rigged, tmp_path):
    body = {"texts": ["x" * 40] * 1_000}
    gone = rigged.metric("intentd_requests_total", status="499")
    scored = rigged.metric("intentd_messages_total")
    with ExitStack() as stack:
        with held(rigged, tmp_path, LONG):
            with sent(rigged, "/classify/batch", body):
                refusal(rigged.http.post("/classify/batch", json=body), 429, "overloaded")
            wait_until(lambda: rigged.metric("intentd_requests_total", status="499") == gone + 1)
            patient = stack.enter_context(sent(rigged, "/classify/batch", body))
        assert reply(patient)[0] == 200
    assert rigged.metric("intentd_messages_total") == scored + 1_001


def test_text_that_breaks_the_model_fails_alone_and_stays_out_of_the_log(rigged, tmp_path):
    with ExitStack() as stack:
        with held(rigged, tmp_path):
            waiting = [
                stack.enter_context(sent(rigged, "/classify", {"text": text}))
                for text in ["queued", "queued boom", "queued"]
            ]
        replies = [reply(connection) for connection in waiting]
    assert [status for status, _ in replies] == [200, 500, 200]
    assert replies[1][1]["error"]["code"] == "internal_error"
    wait_until(lambda: "KeyError" in rigged.log())
    assert "boom" not in rigged.log()


def refuses_connections(server):
    try:
        httpx.get(f"{server.url}/health/live", trust_env=False)
    except httpx.TransportError:
        return True


def test_sigterm_drains_accepted_requests(lexical_store, tmp_path):
    with rigged_server(lexical_store, tmp_path) as server, ExitStack() as stack:
        with held(server, tmp_path) as running:
            waiting = stack.enter_context(sent(server, "/classify", {"text": "queued"}))
            server.process.terminate()
            wait_until(lambda: refuses_connections(server))
        assert running.result().status_code == reply(waiting)[0] == 200
        assert server.process.wait(10) == 0


def test_drain_has_a_deadline_even_if_a_thread_never_returns(lexical_store, tmp_path):
    with (
        rigged_server(lexical_store, tmp_path, drain_seconds=1) as server,
        held(server, tmp_path) as stuck,
    ):
        server.process.terminate()
        refusal(stuck.result(), 503, "shutting_down")
        assert server.process.wait(10) == 0
