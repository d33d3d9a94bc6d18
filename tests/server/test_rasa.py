import pytest

from intentd.store import Store
from tests.conftest import SHOP_CSV, bot_examples, train_into
from tests.server.conftest import refusal
from tests.servers import running_server
from training.examples import Example


def parse(server, text, **fields):
    response = server.http.post("/model/parse", json={"text": text, "message_id": "1", **fields})
    assert response.status_code == 200, response.text
    return response.json()


def test_parse_gives_classifys_answer_in_rasas_shape(server):
    text = "how do I get a refund"
    parsed, answer = parse(server, text), server.classify(text)
    assert (parsed["text"], parsed["entities"]) == (text, [])
    assert parsed["intent"] == {"name": "refund", "confidence": answer["confidence"]}
    ranking = [(entry["name"], entry["confidence"]) for entry in parsed["intent_ranking"]]
    assert ranking == list(answer["probabilities"].items())[:10]


def test_model_is_chosen_in_the_body_or_the_query(server):
    text = "хочу оформить отпуск"
    assert parse(server, text, model="office")["intent"]["name"] == "vacation"
    by_query = server.http.post("/model/parse?model=office", json={"text": text})
    assert by_query.json()["intent"]["name"] == "vacation"
    refusal(server.http.get("/status?model=nobody"), 404, "model_not_found")


@pytest.mark.parametrize("text", ["", "qzx vbnk", "/", "/ qzx vbnk"])
def test_no_intent_is_the_fallback_at_the_head_of_the_ranking(server, text):
    parsed = parse(server, text)
    assert parsed["intent"]["name"] == "nlu_fallback"
    assert parsed["intent_ranking"][0] == parsed["intent"]


@pytest.mark.parametrize(
    ("payload", "name", "confidence", "entities"),
    [
        ('/affirm{"x": 1}', "affirm", 1, [("x", 1)]),
        (" /restart ", "restart", 1, []),
        (
            '/inform@0.5 {"city": ["Тверь", null]}',
            "inform",
            0.5,
            [("city", "Тверь"), ("city", None)],
        ),
        ("/affirm@7", "affirm", 1, []),
        (
            '/affirm{"x": 1e999, "y": 100000000000000000000}',
            "affirm",
            1,
            [("x", None), ("y", 1e20)],
        ),
        ("/affirm{broken", "affirm", 1, []),
        ('/affirm{"x":' + "[" * 5_000, "affirm", 1, []),
    ],
    ids=lambda value: str(value)[:20],
)
def test_button_payload_names_its_intent_and_entities(server, payload, name, confidence, entities):
    parsed = parse(server, payload)
    assert parsed["intent"] == {"name": name, "confidence": confidence}
    assert [(entity["entity"], entity["value"]) for entity in parsed["entities"]] == entities


def test_version_and_status_satisfy_clients_that_check_them(server):
    assert int(server.http.get("/version").json()["minimum_compatible_version"][0]) >= 2
    assert server.http.get("/status").json()["model_file"] == "shop/1"


def test_retrieval_intents_and_the_fallbacks_name(tmp_path):
    retrieval = {"refund": "faq/refund", "discount": "faq/discount"}
    examples = [
        Example(row.text, tuple(retrieval.get(name, name) for name in row.intents))
        for row in bot_examples(SHOP_CSV)
    ]
    train_into(Store(tmp_path), "shop", examples, encoder="none")
    with running_server(tmp_path, rasa_fallback_intent="None") as server:
        assert parse(server, "qzx vbnk")["intent"]["name"] == "None"
        for text in ("how do I get a refund", "/faq/refund"):
            parsed = parse(server, text)
            assert parsed["intent"]["name"] == "faq"
            assert [entry["name"] for entry in parsed["intent_ranking"]].count("faq") == 1
            assert parsed["response_selector"]["all_retrieval_intents"] == ["faq"]
            assert parsed["response_selector"]["faq"]["response"] == {
                "intent_response_key": "faq/refund",
                "utter_action": "utter_faq/refund",
                "confidence": parsed["intent"]["confidence"],
            }
