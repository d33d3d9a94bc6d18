"""Small models and made-up marks for the tests of evaluate, compare, --tune and --report."""

import numpy as np
import pytest

from tests.conftest import SHOP_CSV, bot_examples
from training.evaluation import grade
from training.examples import Example


def graded(labels, probabilities, intents, threshold=0.5):
    """`labels` holds a tuple of intents for each row."""
    examples = [Example(f"text {row}", tuple(label)) for row, label in enumerate(labels)]
    return grade(list(intents), examples, np.array(probabilities, dtype=float), threshold)


def random_grading(seed, rows=300, intents=6, most_labels=1, none_share=0.2):
    """A fairly good classifier's answers."""
    draw = np.random.default_rng(seed)
    names = [f"intent{column}" for column in range(intents)]
    probabilities, labels = draw.random((rows, intents)) ** 4 * 0.8, []
    for row in probabilities:
        count = 0 if draw.random() < none_share else draw.integers(1, most_labels + 1)
        own = draw.choice(intents, count, replace=False)
        row[own] = draw.random(count) ** 0.5
        labels.append([names[column] for column in own])
    return graded(labels, probabilities, names)


@pytest.fixture(scope="session")
def shop(lexical_store):
    return lexical_store.load("shop")


@pytest.fixture(scope="session")
def small_bot():
    """Five of the shop's intents."""
    kept = {"greet", "order_status", "cancel_order", "refund", "thanks"}
    return [one for one in bot_examples(SHOP_CSV) if one.intents and kept >= set(one.intents)]


@pytest.fixture
def write_csv(tmp_path):
    def write(name, examples):
        lines = (f'"{one.text}",{"+".join(one.intents) or "none"}\n' for one in examples)
        (tmp_path / name).write_text("text,intent\n" + "".join(lines), encoding="utf-8")
        return name

    return write
