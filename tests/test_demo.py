import json
import shlex
import shutil
from collections import Counter

import pytest

from intentd.store import Store
from tests.conftest import INTENTD, bot_examples, train_into
from tests.servers import running_server
from tests.test_cli_train import no_hub
from training.demo import BOTS

DEMO = (*INTENTD, "demo")


@pytest.fixture
def demo_store(tmp_path, monkeypatch):
    for key, value in (no_hub(tmp_path) | {"XDG_CACHE_HOME": tmp_path}).items():
        monkeypatch.setenv(key, str(value))
    return Store(tmp_path / "intentd" / "demo")


@pytest.mark.parametrize("bot", BOTS, ids=lambda bot: bot.name)
def test_each_bot_has_enough_distinct_phrases(bot):
    examples = bot_examples(bot.path)
    counts = Counter(example.intents for example in examples)
    assert len(counts) >= 12 and min(counts.values()) >= 15
    assert len({example.text for example in examples} | {bot.sample}) == len(examples) + 1


def test_without_the_hub_the_demo_says_so_and_still_answers(demo_store, tmp_path):
    with running_server(tmp_path / "real-store", command=DEMO) as server:
        assert "without a sentence encoder" in server.log()
        answer = server.classify("where is my parcel", explain=True)
    assert (answer["model"], answer["intent"]) == ("shop", "order_status")
    assert answer["explanation"]["examples"][0]["intents"] == ["order_status"]
    assert demo_store.names() == ["office", "shop"]
    assert not (tmp_path / "real-store").exists()


def test_the_printed_curl_lines_get_both_their_intents(demo_store, shop_store, office_store):
    for store in (shop_store, office_store):
        shutil.copytree(store.root, demo_store.root, dirs_exist_ok=True)
    with running_server("unused", command=DEMO) as server:
        curls = [shlex.split(line) for line in server.log().splitlines() if line[:4] == "curl"]
        found = [server.http.post(curl[1], json=json.loads(curl[-1])).json() for curl in curls]
    assert [set(answer["intents"]) for answer in found] == [
        {"cancel_order", "refund"},
        {"vacation", "export_report"},
    ]
    assert demo_store.versions("shop") == [1], "what is already trained is reused"


def test_the_demo_trains_its_damaged_bot_again_and_leaves_a_users_model_alone(demo_store):
    train_into(demo_store, "shop", bot_examples(BOTS[0].path)[:60], encoder="none")
    train_into(demo_store, "office", bot_examples(BOTS[1].path), encoder="none")
    for bot in BOTS:
        (demo_store.folder(bot.name, 1) / "model.joblib").write_bytes(b"cut")
    with running_server("unused", command=(*DEMO, "--encoder", "none")) as server:
        assert server.classify("привет", model="office")["version"] == 2
    assert demo_store.versions("shop") == [1]
