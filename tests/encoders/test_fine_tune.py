"""`--fine-tune`: it learns, it is measured honestly, and it stays with its own model."""

import json
import random
import string
import subprocess
import sys

import numpy as np
import pytest

from intentd.errors import DataError, EncoderError, OptionError
from intentd.metadata import TrainingOptions
from intentd.text import canonical
from tests.conftest import SHOP_CSV, bot_examples
from tests.encoders import tiny
from tests.encoders.conftest import cosines
from training.encoders.checkpoint import read_checkpoint
from training.encoders.source import find_source
from training.examples import Example
from training.pipeline import train


@pytest.fixture
def tune(folder, encoders):
    def run(examples, encoder=folder):
        return train(examples, TrainingOptions(encoder=str(encoder), fine_tune=True), encoders)

    return run


def scribbles(count, intents):
    """Random letters under labels that have nothing to do with them."""
    draw = random.Random(0)
    return [
        Example("".join(draw.choices(string.ascii_lowercase, k=8)), intents[row % len(intents)])
        for row in range(count)
    ]


def neighbour_accuracy(encoder, examples):
    vectors = encoder.embed([canonical(example.text) for example in examples])
    nearest = np.argsort(-vectors @ vectors.T, axis=1)[:, 1]
    return np.mean(
        [examples[one].intents == examples[row].intents for row, one in enumerate(nearest)]
    )


@pytest.mark.parametrize("kind", ["bert", "roberta", "mpnet", "distilbert"])
def test_the_trained_network_is_the_one_that_serves(deep, tmp_path, prepare, reference, kind):
    import torch

    from training.encoders.transformer import Transformer

    folder = tiny.tiny_model(tmp_path / kind, kind)
    windows = [prepare(folder).windows(text)[0] for text in tiny.TEXTS]
    network = Transformer(read_checkpoint(find_source(str(folder))), torch.device("cpu"))
    assert cosines(network.embed(windows).detach().numpy(), reference[kind][0]).min() > 0.999999


def test_rows_that_the_encoder_memorised_do_not_flatter_the_metrics(deep, tune, monkeypatch):
    monkeypatch.setattr("training.encoders.descent.FEWEST_STEPS", 200)
    monkeypatch.setattr("training.encoders.descent.RATE_BY_WIDTH", 0.3)
    monkeypatch.setattr("training.rows.NOISE_ROWS", 0)  # They are scribbles too, of no intent.
    examples = scribbles(150, [("a",), ("b",), ("c",)])
    trained = tune(examples)
    encoder, held = trained.model.cascade.encoder, set(trained.held_out.examples)
    assert neighbour_accuracy(encoder, [one for one in examples if one not in held]) > 0.75
    assert trained.model.metadata.metrics.held_out_rows == len(held) >= 20
    assert trained.model.metadata.metrics.accuracy < 0.6


def test_no_measured_row_or_its_twin_reaches_the_encoder(deep, tune, prepare, folder, monkeypatch):
    shown = []

    def watch(checkpoint, texts, targets, advance):
        shown.extend(texts)
        return checkpoint

    monkeypatch.setattr("training.encoders.descent.descend", watch)
    examples = [
        Example(f"{one.text} my order{ending}", one.intents)
        for one in scribbles(60, [("a",), ("b",)])
        for ending in ("", " please")
    ]
    held, base = tune(examples).held_out.examples, prepare(folder)
    unseen = {one.text for one in examples if base.windows(one.text) not in shown}
    assert unseen == {one.text for one in held}
    assert unseen == {
        f"{text.split()[0]} my order{end}" for text in unseen for end in ("", " please")
    }
    assert 0.1 < len(unseen) / len(examples) < 0.3


def test_shuffled_rows_give_the_same_encoder(deep, tune):
    examples = scribbles(20, [("a",), ("b",)])
    first, second = tune(examples), tune(examples[::-1])
    assert first.model.metadata.encoder == second.model.metadata.encoder


def test_a_plain_training_never_gets_a_tuned_encoder(deep, tune, prepare, folder):
    base = prepare(folder).info
    tuned = tune(scribbles(20, [("a",), ("b",)])).model.metadata.encoder
    assert tuned.digest != base.digest
    folder.rename(folder.with_name("gone"))  # So that the name is looked up in the store.
    assert prepare(base.name).info == base
    with pytest.raises(EncoderError, match="no encoder folder"):
        prepare(tuned.name)


@pytest.mark.parametrize(
    "examples",
    [
        [Example("hello there", ("1",)), Example("hi", ("1",))],
        [Example("hello", ("1",)), Example("goodbye", ("2",)), Example("see you", ("2",))],
        scribbles(12, [("a",), ("a", "b"), ("b",), ()]),
        [Example("long " * 200, ("a",)), Example("short", ("b",)), Example("brief", ("b",))],
    ],
    ids=["one intent", "an intent with one example", "several intents and none", "several windows"],
)
def test_odd_data_tunes_and_knows_its_own_examples(deep, tune, examples):
    answer = tune(examples).model.classify(examples[0].text)
    assert max(answer.probabilities, key=answer.probabilities.get) in examples[0].intents


def test_a_real_encoder_tunes_and_serves_without_pytorch(deep, cli, tmp_path):
    rows = [one for one in bot_examples(SHOP_CSV) if len(one.intents) == 1]
    names = sorted({one.intents[0] for one in rows})[:2]
    chosen = [one for name in names for one in [r for r in rows if r.intents == (name,)][:6]]
    data = [{"text": one.text, "intent": one.intents[0]} for one in chosen]
    tiny.write_json(tmp_path / "bot.json", data)
    metadata = json.loads(cli("train", "bot.json", "--fine-tune", "--json").stdout)
    assert metadata["encoder"]["name"].endswith("all-MiniLM-L6-v2 (fine-tuned)")
    blocked = "import sys; sys.modules['torch'] = None; from cli.main import main; main()"
    command = [sys.executable, "-c", blocked, "classify", "--json", chosen[0].text]
    answer = subprocess.run(command, cwd=tmp_path, capture_output=True, check=True).stdout
    assert json.loads(answer)["intent"] == names[0]


def test_without_the_extra_the_error_gives_the_install_command(tune, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(OptionError, match=r"--fine-tune needs PyTorch.*pip install '\.\[deep\]'"):
        tune(scribbles(4, [("a",), ("b",)]))


def test_there_must_be_an_encoder_to_tune(tune):
    with pytest.raises(OptionError, match="--encoder none"):
        tune(scribbles(4, [("a",), ("b",)]), "none")


def test_there_must_be_an_example_to_keep_aside(deep, tune):
    with pytest.raises(DataError, match="two or more different examples"):
        tune([Example("hello", ("greet",)), Example("goodbye", ("bye",))])


def test_an_exported_model_cannot_be_tuned(deep, tune, tmp_path):
    with pytest.raises(OptionError, match="the t5 architecture"):
        tune(scribbles(4, [("a",), ("b",)]), tiny.tiny_export(tmp_path / "t5"))
