"""What holds for every algorithm."""

import random
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

import intentd
from intentd.answer import Options
from intentd.metadata import TrainingOptions
from intentd.store import Store
from tests.algorithms.conftest import QUICK, UNSEEN, few_intents, problem_for
from tests.conftest import OFFICE_CSV, ROOT, SHOP_CSV, bot_examples, train_into
from tests.encoders.tiny import tiny_model
from training import pipeline
from training.algorithms import find_algorithm
from training.examples import Example

GIBBERISH = ["ывапролдж", "qzx vbnk", ".....", "jkl qwe rty", "щзх ъэж", "zzzzzz"]
SLOW = ("forest", "mlp", "lstm")


def trained(algorithm, examples, params=QUICK):
    options = TrainingOptions(algorithm=algorithm, encoder="none", params=params.get(algorithm, {}))
    return pipeline.train(examples, options, ROOT / "unused").model


@pytest.mark.parametrize("bot", [SHOP_CSV, OFFICE_CSV], ids=["shop", "office"])
def test_accepts_its_own_examples_and_rejects_gibberish(algorithm, bot):
    examples = bot_examples(bot)
    if algorithm in SLOW:
        kept = sorted({one.intents for one in examples})[::3]
        examples = [one for one in examples if one.intents in kept]
    model = trained(algorithm, examples, {"forest": {"out_of_bag": "true"}})
    own = [one for one in examples if one.intents]
    assert [one for one in own if model.classify(one.text).intent not in one.intents] == []
    assert [text for text in GIBBERISH if model.classify(text).intent] == []


def test_answers_depend_on_neither_row_order_nor_batch_mates(algorithm):
    shuffled = random.Random(0).sample(few_intents(), len(few_intents()))
    first, second = trained(algorithm, few_intents()), trained(algorithm, shuffled)
    for text, answer in zip(UNSEEN, first.classify_many(UNSEEN), strict=True):
        assert second.classify(text).probabilities == pytest.approx(answer.probabilities, abs=1e-4)


def test_trains_with_an_encoder_then_loads_and_explains(algorithm, tmp_path):
    store, encoder = Store(tmp_path / "models"), str(tiny_model(tmp_path / "tiny"))
    params = QUICK.get(algorithm, {}) | ({"epochs": "3"} if algorithm == "lstm" else {})
    train_into(store, "bot", few_intents(), algorithm=algorithm, encoder=encoder, params=params)
    model = intentd.load(store.root)
    assert len(model.cascade.stages) == 2
    example = next(one for one in few_intents() if "refund" in one.text)
    answer = model.classify(example.text, Options(explain=True))
    assert answer.intent == "refund"
    assert answer.explanation.intents[0].intent == "refund"


@pytest.mark.parametrize(
    "rows",
    [
        [("👍", ("1",))],
        [("where is my parcel", ("status",)), ("give me my money back", ("refund",))],
        [("cancel and refund", ("a", "b")), ("cancel it", ("a",)), ("refund it", ("b",))],
    ],
    ids=["one row", "one row each", "two intents in a row"],
)
def test_the_smallest_data_trains_and_is_recognised(algorithm, rows):
    params = {"forest": {"trees": "20"}, "lstm": {"hidden": "32", "epochs": "5"}}
    model = trained(algorithm, [Example(*row) for row in rows], params)
    for text, intents in rows:
        assert model.classify(text).intent in intents


def test_held_out_scores_cannot_learn_random_labels(algorithm):
    problem, _ = problem_for(algorithm)
    problem = problem.select(np.flatnonzero(problem.targets.any(axis=1)))
    problem = replace(problem, targets=np.random.default_rng(0).permutation(problem.targets))
    held = np.arange(len(problem.words))
    (fit,) = find_algorithm(algorithm, QUICK.get(algorithm, {}))(problem, held)
    assert problem.targets[held, fit.held_out.argmax(axis=1)].mean() < 0.45


def test_two_classes_of_long_documents(algorithm):
    draw, filler = (
        random.Random(0),
        [f"w{chr(97 + at % 26)}{chr(97 + at // 26)}" for at in range(99)],
    )
    marks = {"spam": ["prize", "winner"], "ham": ["agenda", "minutes"]}

    def document(name):
        words = draw.choices(filler, k=50) + marks[name] * 3
        return Example(" ".join(draw.sample(words, len(words))), (name,))

    examples = [document(name) for name in list(marks) * 30]
    params = QUICK | {"lstm": {"hidden": "16", "embedding": "16", "epochs": "2"}}
    model = trained(algorithm, examples[:50], params)
    answers = model.classify_many([one.text for one in examples[50:]])
    assert [(answer.intent,) for answer in answers] == [one.intents for one in examples[50:]]


def test_the_default_trains_without_importing_scikit_learn_or_torch(tmp_path):
    command = ["-X", "importtime", "-m", "cli", "train", SHOP_CSV, "--encoder", "none"]
    run = subprocess.run([sys.executable, *command], cwd=tmp_path, capture_output=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in run.stderr.decode().splitlines()}
    assert "scipy" in imported
    assert not imported & {"sklearn", "torch"}
