import asyncio
import threading
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from intentd import client as client_module
from intentd.answer import Options
from intentd.client import AsyncClient, Client, ResponseError, UnreachableError
from tests.server.conftest import KEY
from tests.servers import free_port


@pytest.fixture
def pauses(monkeypatch):
    waited = []
    monkeypatch.setattr(client_module.time, "sleep", waited.append)
    return waited


@contextmanager
def scripted(*replies):
    """A server that gives these (status, Retry-After) replies in turn, and a client's URL for it.

    A status of None closes the connection without an answer, and "stall" never answers.
    """
    script, finished = list(replies), threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            status, retry_after = script.pop(0)
            if status == "stall":
                finished.wait()
            elif status:
                self.send_response_only(status)
                self.send_header("Retry-After", retry_after)
                self.end_headers()
                self.wfile.write(b'{"models": []}' if status == 200 else b"<html>")

    with HTTPServer(("127.0.0.1", 0), Handler) as http:
        threading.Thread(target=http.serve_forever, args=(0.01,)).start()
        try:
            yield f"http://127.0.0.1:{http.server_port}"
        finally:
            finished.set()
            http.shutdown()
    assert not script


def test_client_returns_what_the_model_returns_in_process(server, lexical_store):
    model, text = lexical_store.load("shop"), "how do I get a refund"
    with Client(server.url, KEY) as client:
        assert client.classify(text) == model.classify(text)
        explained = model.classify(text, Options(explain=True, show_examples=False, top_k=2))
        assert client.classify(text, explain=True, top_k=2) == explained
        answers = client.classify_many(("\ud83d", text), allowed_intents=("refund", "deny"))
        assert [answer.intent for answer in answers] == [None, "refund"]
        assert [summary.name for summary in client.models()] == ["office", "shop"]
        assert client.model("shop").per_intent == model.metadata.per_intent


def test_async_client_makes_the_same_calls(server):
    async def calls():
        async with AsyncClient(server.url, KEY) as client:
            one, many, models, shop = await asyncio.gather(
                client.classify("hi"),
                client.classify_many(["hi"]),
                client.models(),
                client.model("shop"),
            )
        assert (one.intent, many[0].intent, len(models), shop.versions) == (
            "greet",
            "greet",
            2,
            [1],
        )
        with scripted((503, "0"), (200, "")) as url:
            async with AsyncClient(url) as client:
                assert await client.models() == []

    asyncio.run(calls())


def test_callers_mistake_is_raised_at_once_with_its_code_and_remedy(server, pauses):
    with (
        Client(server.url, "wrong") as client,
        pytest.raises(ResponseError, match="Bearer") as info,
    ):
        client.classify("hi")
    assert (info.value.status, info.value.code, pauses) == (401, "unauthorized", [])
    assert info.value.request_id


def test_retries_wait_at_least_as_long_as_retry_after_says(pauses):
    soon = format_datetime(datetime.now(UTC) + timedelta(seconds=8), usegmt=True)
    replies = [(429, "2"), (503, soon), (None, ""), (502, "nonsense"), (200, "")]
    with scripted(*replies) as url, Client(url, retries=4) as client:
        assert client.models() == []
    assert 2 < pauses[0] <= 2.1
    assert 5 < pauses[1] <= 8.2
    assert 0.2 <= pauses[2] <= 0.4 <= pauses[3] <= 0.8


@pytest.mark.parametrize("replies", [[(429, "1")] * 4, [(429, "3600")], [(500, "")]])
def test_client_gives_up_when_another_try_is_not_worth_it(pauses, replies):
    with scripted(*replies) as url, Client(url) as client, pytest.raises(ResponseError) as info:
        client.models()
    assert (info.value.status, info.value.code) == (replies[0][0], "unexpected_response")
    assert len(pauses) == len(replies) - 1


def test_timeout_is_not_retried_but_a_refused_connection_is(pauses):
    with (
        scripted(("stall", "")) as url,
        Client(url, timeout=0.3) as client,
        pytest.raises(UnreachableError, match="timeout"),
    ):
        client.models()
    assert pauses == []
    with Client(f"http://127.0.0.1:{free_port()}") as client, pytest.raises(UnreachableError):
        client.classify("hi")
    assert len(pauses) == 3
