import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from intentd.answer import Options
from tests.conftest import SHOP_CSV, bot_examples
from tests.server.conftest import refusal
from tests.servers import running_server

ODD_TEXTS = ["", "   ", "\n\r\n", "\0", "hi\0there", "\ud83d", "refund \udc00 please", "\\ud800"]


def post_escaped(server, path, body):
    return server.http.post(path, content=json.dumps(body))


def assert_same_answer(given, expected):
    assert given["intents"] == expected["intents"]
    assert given["probabilities"] == pytest.approx(expected["probabilities"], abs=1e-4)


def test_answer_is_the_models_own_in_the_contracts_shape(server, lexical_store):
    answer = server.classify("how do I get a refund")
    assert answer == lexical_store.load("shop").classify("how do I get a refund").to_dict()
    assert [*answer] == ["model", "version", "intent", "confidence", "intents", "probabilities"]
    assert (answer["model"], answer["version"], answer["intent"]) == ("shop", 1, "refund")
    chances = list(answer["probabilities"].values())
    assert chances == sorted(chances, reverse=True)


def test_request_picks_a_model_by_name(server):
    assert server.classify("хочу оформить отпуск", model="office")["intent"] == "vacation"


@pytest.mark.parametrize(
    "options",
    [{"top_k": 2}, {"threshold": 1}, {"allowed_intents": ["affirm", "deny"]}, {"top_k": None}],
)
def test_options_mean_what_they_mean_in_process(server, lexical_store, options):
    expected = lexical_store.load("shop").classify("sounds good", Options(**options)).to_dict()
    assert server.classify("sounds good", **options) == expected
    batch = server.http.post("/classify/batch", json={"texts": ["sounds good"], **options})
    assert_same_answer(batch.json()["results"][0], expected)


def test_dialogue_state_limits_the_intents_and_an_unknown_name_is_named(server):
    answer = server.classify("sounds good", allowed_intents=["affirm", "deny"])
    assert [*answer["probabilities"]] == ["affirm", "deny"]
    for path, body in [("/classify", {"text": "ok"}), ("/classify/batch", {"texts": []})]:
        response = server.http.post(path, json={**body, "allowed_intents": ["affirm", "nope"]})
        assert "nope" in refusal(response, 422, "unknown_intent")


def test_odd_text_is_answered_alone_and_keeps_its_place_in_a_batch(server):
    texts = [*ODD_TEXTS, "good evening"]
    results = post_escaped(server, "/classify/batch", {"texts": texts}).json()["results"]
    assert [result["intent"] for result in results[:4]] == [None] * 4
    assert results[-1]["intent"] == "greet"
    for text, result in zip(texts, results, strict=True):
        assert_same_answer(post_escaped(server, "/classify", {"text": text}).json(), result)


def test_explanation_offsets_survive_a_lone_surrogate(server):
    text = "\ud83d how do I get a refund"
    answer = post_escaped(server, "/classify", {"text": text, "explain": True}).json()
    strongest = answer["explanation"]["intents"][0]["words_for"][0]
    assert text[strongest["start"] : strongest["end"]] == strongest["word"] == "refund"


@settings(max_examples=150, deadline=None, derandomize=True, database=None)
@given(
    path=st.sampled_from(["/classify", "/model/parse"]),
    body=st.dictionaries(
        st.sampled_from(["text", "model", "version", "top_k", "threshold", "allowed_intents"]),
        st.recursive(
            st.none() | st.integers() | st.floats() | st.text(st.characters(categories=None)),
            st.lists,
            max_leaves=3,
        ),
        max_size=2,
    ),
)
def test_no_json_body_gets_a_server_error(server, path, body):
    response = post_escaped(server, path, {"text": "hello", **body})
    assert response.status_code in {200, 404, 422}, response.text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_json_is_read_as_windows_tools_save_it_with_any_content_type(server, encoding):
    body = '{"text": "хочу оформить отпуск", "model": "office"}'.encode(encoding)
    headers = {"content-type": "application/x-www-form-urlencoded"}
    assert server.http.post("/classify", content=body, headers=headers).json()["intent"]


@pytest.mark.parametrize(
    ("body", "status", "code", "named"),
    [
        (b"", 400, "invalid_json", "not JSON"),
        (b'{"text": "hi"', 400, "invalid_json", "not JSON"),
        ('{"text": "отпуск"}'.encode("cp1251"), 400, "invalid_json", "utf-8"),
        (b"[" * 100_000, 400, "invalid_json", "nested"),
        (b"[" * 300 + b"]" * 300, 400, "invalid_json", "recursion"),
        (b"[]", 422, "invalid_request", "object"),
        (b"{}", 422, "invalid_request", "text"),
        (b'{"text": 5}', 422, "invalid_request", "text"),
        (b'{"text": "hi", "treshold": 0.5}', 422, "invalid_request", "treshold"),
        (b'{"text": "hi", "threshold": NaN}', 422, "invalid_request", "threshold"),
        (b'{"text": "hi", "top_k": 0}', 422, "invalid_request", "top_k"),
        (b'{"text": "hi", "model": "../shop"}', 404, "model_not_found", "../shop"),
        (b'{"text": "hi", "version": 9}', 404, "model_not_found", "9"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_request_gets_one_message_that_names_the_cause(server, body, status, code, named):
    assert named in refusal(server.http.post("/classify", content=body), status, code)


def test_unknown_route_and_method_share_the_error_body(server):
    refusal(server.http.get("/nowhere"), 404, "not_found")
    refusal(server.http.get("/static/nothing.js"), 404, "not_found")
    refusal(server.http.get("/models/nobody"), 404, "model_not_found")
    wrong = server.http.get("/classify")
    refusal(wrong, 405, "method_not_allowed")
    assert wrong.headers["allow"] == "POST"


def test_models_are_described(server, lexical_store):
    office, shop = server.http.get("/models").json()["models"]
    stored = lexical_store.metadata("shop", 1)
    assert (office["name"], office["default"], shop["default"]) == ("office", False, True)
    assert (shop["version"], shop["intents"], shop["error"]) == (1, stored.intents, None)
    assert (shop["algorithm"], shop["encoder"]) == ("kernel", None)
    assert (shop["threshold"], shop["data_digest"]) == (stored.threshold, stored.data_digest)
    detail = server.http.get("/models/shop").json()
    assert detail.items() > shop.items()
    assert detail["versions"] == [1]
    assert detail["per_intent"]["refund"]["examples"] == stored.per_intent["refund"].examples


def test_training_phrases_are_quoted_only_when_the_setting_allows(server, lexical_store):
    text = "how do I get a refund"
    assert server.classify(text, explain=True)["explanation"]["examples"] is None
    with running_server(lexical_store.root, show_examples="true") as open_server:
        assert (
            open_server.classify(text, explain=True)["explanation"]["examples"][0]["text"] == text
        )


def test_answer_is_the_same_alone_in_a_batch_and_under_load(shop_store):
    phrases = [example.text for example in bot_examples(SHOP_CSV)[::5]]
    texts = [f"{phrase} maybe {other}"[:-3] for phrase in phrases for other in phrases[7:9]]
    with running_server(shop_store.root) as server, ThreadPoolExecutor(24) as pool:
        alone = [server.classify(text) for text in texts]
        assert server.metric("intentd_messages_total", encoder="true") > 10
        batch = pool.submit(server.http.post, "/classify/batch", json={"texts": texts})
        loaded = list(pool.map(server.classify, texts))
        batched = batch.result().json()["results"]
    for expected, *others in zip(alone, loaded, batched, strict=True):
        for other in others:
            assert_same_answer(other, expected)
