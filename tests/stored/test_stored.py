"""Models written by `write.py`, which every later release must open with the same answers."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

import intentd
from intentd.heads import HEADS
from intentd.metadata import FORMAT_VERSION

HERE = Path(__file__).parent
CURRENT = HERE / f"format-{FORMAT_VERSION}"
STORED = [
    pytest.param(path.with_suffix(""), name, answers, id=f"{path.stem}-{name}")
    for path in sorted(HERE.glob("format-*.json"))
    for name, answers in json.loads(path.read_bytes()).items()
]


@pytest.mark.parametrize(("store", "name", "answers"), STORED)
def test_a_stored_model_gives_the_answers_that_it_gave_when_written(store, name, answers):
    model = intentd.load(store, name)
    # Processors round an encoder's int8 products differently.
    tolerance = 0.02 if model.metadata.encoder else 1e-4
    for text, expected in answers.items():
        answer = model.classify(text)
        assert answer.intents == expected["intents"], text
        assert answer.probabilities == pytest.approx(expected["probabilities"], abs=tolerance), text


def test_every_kind_of_head_has_a_stored_model():
    store = intentd.Store(CURRENT)
    assert {store.load(name).cascade.stages[0].head.kind for name in store.names()} == set(HEADS)


def test_every_kind_of_head_serves_without_a_training_library():
    script = (
        "import sys, intentd\n"
        "for name in sys.argv[2:]:\n"
        "    intentd.load(sys.argv[1], name).classify('cancel my order')\n"
        "print(*sys.modules)"
    )
    command = [sys.executable, "-c", script, CURRENT, *intentd.Store(CURRENT).names()]
    imported = set(subprocess.check_output(command, text=True).split())
    assert "intentd.heads.lstm" in imported
    assert not imported & {"sklearn", "scipy", "torch", "training"}
