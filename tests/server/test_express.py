import asyncio

import pytest

from app.classifier import Classifier
from app.express import Express
from app.metrics import ServerMetrics
from app.settings import Settings
from intentd.answer import Options
from intentd.model import Model

TEXTS = ["good evening", "how do I get a refund", "", "cancel my order and send my money back"]


def together(requests):
    """Submit (model, text) pairs in one turn of the loop. Each result is `model:intents`."""

    async def run():
        express = Express()

        def submit(model, text):
            def finish(_, scored):
                answer = model.answer(scored, Options())
                return f"{answer.model}:{answer.intents}".encode()

            return express.submit(model, text, finish)

        return await asyncio.gather(*(submit(*request) for request in requests))

    return asyncio.run(run())


@pytest.fixture
def batches(monkeypatch):
    sizes, skim = [], Model.skim

    def watched(model, texts):
        sizes.append(len(texts))
        if "boom" in texts:
            raise KeyError
        return skim(model, texts)

    monkeypatch.setattr(Model, "skim", watched)
    return sizes


def test_requests_of_one_turn_share_bounded_batches_and_get_their_own_answers(
    lexical_store, batches
):
    shop, office = lexical_store.load("shop"), lexical_store.load("office")
    requests = [(shop, text) for text in TEXTS * 20]
    requests.insert(3, (office, "хочу оформить отпуск"))
    batches.clear()
    results = together(requests)
    assert sorted(batches) == [1, 16, 64]
    assert results == [
        f"{model.metadata.name}:{model.classify(text).intents}".encode() for model, text in requests
    ]


def test_batch_stays_open_only_while_each_turn_adds_to_it(lexical_store, batches):
    model, express = lexical_store.load("shop"), Express()

    async def trickle(turns_apart):
        waiting = []
        for _ in range(5):
            waiting.append(express.submit(model, "hi", lambda *_: b"ok"))
            for _ in range(turns_apart):
                await asyncio.sleep(0)
        await asyncio.gather(*waiting)

    batches.clear()
    asyncio.run(trickle(1))
    asyncio.run(trickle(2))
    assert batches == [5, 1, 1, 1, 1, 1]


def test_failure_leaves_its_batch_to_the_lanes_and_spares_other_models(lexical_store, batches):
    shop, office = lexical_store.load("shop"), lexical_store.load("office")
    results = together([(shop, "hi"), (shop, "boom"), (office, "хочу оформить отпуск")])
    assert results == [None, None, b"office:['vacation']"]


def test_text_that_needs_the_transformer_is_not_scored_on_the_loop(shop_store):
    model = shop_store.load()
    texts = [*TEXTS, "the courier seems to have vanished", "kindly reimburse me"]
    declined = [
        not isinstance(result, bytes) for result in together([(model, text) for text in texts])
    ]
    assert declined == [scored.used_encoder for scored in model.score(texts)]
    assert len(set(declined)) == 2


def test_burst_far_past_the_short_queue_is_refused_without_being_scored(lexical_store, batches):
    model = lexical_store.load("shop")
    settings = Settings(threads=1, max_short_queue_work=400)
    classifier = Classifier(settings, ServerMetrics(), None)

    async def burst(size):
        text = "good evening".ljust(80)
        calls = [classifier.one(model, text, Options(), lambda _: b"ok", None) for _ in range(size)]
        results = await asyncio.gather(*calls, return_exceptions=True)
        return [getattr(result, "code", result) for result in results]

    batches.clear()
    assert asyncio.run(burst(100)) == [b"ok"] * 20 + ["overloaded"] * 80
    assert asyncio.run(burst(20)) == [b"ok"] * 20
    assert batches == [20, 20]
