from functools import cache
from pathlib import Path

import numpy as np
import pytest

from intentd.arrays import unit_rows
from intentd.text import canonical, words_of
from tests.conftest import SHOP_CSV, bot_examples
from tests.encoders.conftest import deep  # noqa: F401 (a fixture)
from training.algorithms import ALGORITHMS, find_parameters
from training.features import build_problem, silent
from training.rows import arrange

INTENTS = ("affirm", "cancel_order", "order_status", "refund")
# Smaller than the defaults, for tests that do not judge how well a model learns.
QUICK = {
    "forest": {"trees": "8"},
    "mlp": {"hidden": "16"},
    "lstm": {"hidden": "12", "embedding": "8", "epochs": "1"},
}
UNSEEN = [
    "please please cancel my my order 4821",
    "wher is the parcle",
    "money back for a broken kettle, yes",
    "qzx vbnk",
    "где заказ 👍",
    "",
]
UNSEEN_WORDS = [words_of(canonical(text)) for text in UNSEEN]


@cache
def few_intents():
    return [one for one in bot_examples(SHOP_CSV) if one.intents and one.intents[0] in INTENTS]


def problem_for(name, **params):
    parameters = find_parameters(name, QUICK.get(name, {}) | params)
    return build_problem(arrange(few_intents()), None, Path(), silent, parameters), parameters


def random_vectors(rows, seed):
    return unit_rows(np.random.default_rng(seed).standard_normal((rows, 6), dtype=np.float32))


@pytest.fixture(params=ALGORITHMS)
def algorithm(request):
    if request.param == "lstm":
        request.getfixturevalue("deep")
    return request.param
