import csv
import io
import random
import stat

from app.review import ReviewLog, read_messages
from app.settings import Settings
from intentd.answer import Answer
from tests.conftest import SHOP_CSV
from tests.servers import running_server, wait_until


def note(log, text, confidence=0.1, model="shop"):
    log.consider(text, Answer(model, 1, None, confidence, [], {"refund": confidence}), 0.5)


def test_unanswered_traffic_becomes_a_sheet_that_trains_once_labelled(own_store, cli, tmp_path):
    log, sheet = tmp_path / "review.db", tmp_path / "sheet.csv"
    with running_server(own_store.root, review_log=log) as server:
        for text in ["=zxq wvb", "qzx vbnk", "QZX  vbnk!", "good evening", " "]:
            server.classify(text)
        server.classify("good evening", allowed_intents=["affirm", "deny"])
        server.http.post("/classify/batch", json={"texts": ["qzx vbnk", "hi"]})
        wait_until(lambda: read_messages(log, "shop"))
        server.http.post("/model/parse", json={"text": "qzx vbnk"})
        suggested = next(iter(server.classify("qzx vbnk")["probabilities"]))
    assert stat.S_IMODE(log.stat().st_mode) == 0o600

    cli("review", "--output", sheet, env={"INTENTD_REVIEW_LOG": log})
    rows = list(csv.DictReader(io.StringIO(sheet.read_text("utf-8-sig"))))
    assert [*rows[0]] == ["text", "intent", "suggested", "confidence", "count"]
    assert [(row["text"], row["intent"], row["count"]) for row in rows] == [
        ("qzx vbnk", "", "5"),
        ("'=zxq wvb", "", "1"),
    ]
    assert rows[0]["suggested"] == suggested

    sheet.write_text(sheet.read_text("utf-8-sig").replace(",,", ",discount,"), "utf-8-sig")
    assert "exists" in cli("review", "--log", log, "--output", sheet, "--clear", ok=False).stderr
    assert len(read_messages(log, "shop")) == 2
    cli("train", SHOP_CSV, sheet, "--name", "shop")
    assert own_store.load("shop").classify("=zxq wvb").intent == "discount"


def test_log_stays_within_its_size_and_keeps_what_is_frequent(tmp_path):
    path, limit, rng = tmp_path / "review.db", 2**18, random.Random(0)
    log = ReviewLog(path, Settings(review_max_bytes=limit))
    for number in range(6_000):
        length = rng.choice([1, 1, 1, 3, 10, 60, 400]) if number % 500 else 5_000
        note(log, f"message {number} " + "слово " * length)
        if number % 20 == 0:
            note(log, "asked all the time")
        if number % 2_000 == 1_999:
            log.flush()
            assert limit / 2 < path.stat().st_size <= limit
    messages = read_messages(path, "shop")
    assert (messages[0].text, messages[0].times_seen) == ("asked all the time", 300)
    assert messages[1].text.startswith("message 5999 ")


def test_uncertain_answers_are_kept_and_sure_ones_are_not(tmp_path):
    log = ReviewLog(tmp_path / "review.db", Settings())
    note(log, "uncertain", 0.69)
    note(log, "sure", 0.7)
    log.flush()
    assert [m.text for m in read_messages(tmp_path / "review.db", "shop")] == ["uncertain"]


def test_review_keeps_models_apart_and_clears_only_what_it_exported(cli, tmp_path):
    path = tmp_path / "review.db"
    log = ReviewLog(path, Settings())
    for model, text in [("shop", "twice"), ("shop", "twice"), ("shop", "once"), ("hr", "twice")]:
        note(log, text, model=model)
    log.flush()
    assert "--name" in cli("review", "--log", path, ok=False).stderr
    assert "'shp'" in cli("review", "--log", path, "--name", "shp", ok=False).stderr
    printed = cli("review", "--log", path, "--name", "shop", "--limit", 1, "--clear").stdout
    assert printed.splitlines()[1:] == ["twice,,refund,0.1,2"]
    assert [message.text for message in read_messages(path, "shop")] == ["once"]
    assert len(read_messages(path, "hr")) == 1


def test_review_without_a_log_says_how_to_get_one(cli):
    assert "INTENTD_REVIEW_LOG" in cli("review", ok=False).stderr
    assert "INTENTD_REVIEW_LOG" in cli("review", "--log", "missing.db", ok=False).stderr
    assert "not a database" in cli("review", "--log", SHOP_CSV, ok=False).stderr
