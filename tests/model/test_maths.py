"""Each shortcut against the plain computation that it stands for."""

import random

import numpy as np
import pytest
from scipy import sparse

from intentd.lexicon import Projection, TermRules
from intentd.metadata import TrainingOptions
from intentd.phrases import PhraseIndex
from intentd.word_sums import STEP, RecentVectors, WordSums
from tests.conftest import SHOP_CSV, bot_examples
from training.algorithms import kernel
from training.algorithms.ridge import Ridge
from training.evaluation import evaluate
from training.examples import Example
from training.pipeline import train
from training.rows import arrange
from training.vocabulary import build_lexicon, lexical_matrix


@pytest.mark.parametrize("seed", range(3))
def test_leave_out_scores_equal_refitting_without_each_group(seed):
    draw = np.random.default_rng(seed)
    lexical = (draw.random((60, 40)) * (draw.random((60, 40)) < 0.1)).astype(np.float32)
    dense = draw.standard_normal((60, 7), dtype=np.float32) / 3
    targets = (draw.random((60, 3)) < 0.3).astype(np.float32)
    groups = np.concatenate([np.full(35, -1), draw.integers(0, 15, 25)])
    ridge = Ridge(sparse.csr_array(lexical), np.full(60, 0.1), targets, groups[35:])
    solution = ridge.solve(np.asfortranarray(dense).copy(order="F"))
    features = np.hstack([lexical, dense]).astype(float)

    def weights(rows):
        kept = features[rows]
        return np.linalg.solve(kept.T @ kept + 0.1 * np.eye(47), kept.T @ targets[rows])

    expected = [features[row] @ weights(groups != groups[row]) for row in range(35, 60)]
    assert solution.held_out == pytest.approx(np.array(expected), abs=1e-3)
    found = np.vstack([solution.sparse_weights, solution.dense_weights])
    assert found == pytest.approx(weights(slice(None)), abs=1e-3)


@pytest.mark.parametrize("weighting", ["tfidf", "count", "indicator"])
def test_serving_sums_equal_the_vectors_that_training_builds(weighting):
    known = arrange(bot_examples(SHOP_CSV)).words
    lexicon = build_lexicon(known, 5, TermRules(weighting, (1, 3)), 3_000, 1.0)
    draw = random.Random(0)
    words = [word for text in known for word in text] + ["unseen", "слово", "12345"]
    texts = [[], *known[:20], *(draw.choices(words, k=size) for size in (1, 2, 9, 3 * STEP))]
    weights = np.random.default_rng(0).standard_normal((lexicon.size, 5), dtype=np.float32)
    expected = lexical_matrix(lexicon, texts) @ weights
    assert Projection.fold(lexicon, weights)(texts) == pytest.approx(expected, abs=2e-3)


@pytest.mark.parametrize("weighting", ["tfidf", "count"])
@pytest.mark.parametrize("sizes", [(1, 1), (1, 2), (2, 4), (3, 3), (1, 8)])
def test_a_batch_finds_the_phrases_that_each_text_spells_out(weighting, sizes):
    draw, rules = random.Random(0), TermRules(weighting, sizes)
    seen, texts = (
        [draw.choices(letters, k=draw.randrange(14)) for _ in range(60)]
        for letters in ("abcd", "abcdx")
    )
    known = list(dict.fromkeys(phrase for text in seen[:9] for phrase in rules.phrases(text)))
    index = PhraseIndex(known, rules.shapes(), weighting == "count")
    places, edges, unknown = index.find(texts)
    for row, text in enumerate(texts):
        spelled = list(rules.phrases(text))
        expected = rules.counted([phrase for phrase in spelled if phrase in known])
        assert sorted(known[at] for at in places[edges[row] : edges[row + 1]]) == sorted(expected)
        assert unknown[row] == sum(phrase not in known for phrase in spelled)
    assert index.find([]).edges.tolist() == [0]


def test_a_pair_may_skip_one_word():
    phrases = TermRules(word_ngrams=(1, 3)).phrases(["a", "b", "c"])
    assert list(phrases) == ["a b", "b c", "a  c", "a b c"]


def test_word_vectors_in_use_stay_and_the_rest_are_bounded():
    computed = []
    vectors = RecentVectors(lambda word: np.array([computed.append(word) or 1]), 10)
    for word in ["kept", *(word for at in range(50) for word in (str(at), "kept")), "0"]:
        assert vectors[word] == np.float32(1).tobytes()
    assert (computed.count("kept"), computed.count("0")) == (1, 2)


@pytest.mark.parametrize("count", [0, 1, STEP, STEP + 1, 3 * STEP + 5])
def test_word_sums_add_every_word(count):
    sums = WordSums(lambda word: np.array([1, int(word)]), 2)
    assert sums([list(map(str, range(count)))]).tolist() == [[count, sum(range(count))]]


def test_near_duplicates_are_held_out_together():
    texts = [
        "where is my order",
        "Where is my order?",
        "order my is where",
        "where is my order now",
    ]
    rows = arrange([Example(text, ("a",)) for text in [*texts, "when will it arrive"]])
    group = dict(zip(rows.texts, rows.groups.tolist(), strict=True))
    assert len(rows.examples) == 4
    assert (
        group["where is my order"] == group["order my is where"] == group["where is my order now"]
    )
    assert group["where is my order"] != group["when will it arrive"]


def test_averaging_rows_past_the_size_limit_keeps_the_answers(monkeypatch, tmp_path):
    draw = random.Random(0)
    shop = [example for example in bot_examples(SHOP_CSV) if len(example.intents) == 1]
    fillers = ["now", "today", "again", "friend", "quickly", "here", "maybe", "really"]
    examples = [
        Example(f"{draw.choice(fillers)} {one.text} {draw.choice(fillers)}", one.intents)
        for one in shop * 4
    ]
    monkeypatch.setattr("training.pipeline.MOST_HELD_ROWS", 200)
    monkeypatch.setattr("training.pipeline.SAMPLED_ROWS", 200)
    monkeypatch.setattr(kernel, "MOST_ROWS", 600)
    sizes, solve = [], Ridge.solve
    monkeypatch.setattr(
        Ridge, "solve", lambda self, dense: sizes.append(len(dense)) or solve(self, dense)
    )
    model = train(examples, TrainingOptions(encoder="none"), tmp_path).model
    answers = model.classify_many([one.text for one in shop])
    right = [
        next(iter(a.probabilities)) in one.intents for a, one in zip(answers, shop, strict=True)
    ]
    assert max(sizes) <= 600 < len(examples)
    assert np.mean(right) > 0.97


def noisy_examples(*sizes):
    """Eight intents, each of which favours ten of 300 made-up words."""
    draw = random.Random(0)
    words = ["".join(draw.choices("abcdefghijklmnop", k=4)) for _ in range(300)]

    def example(intent):
        own = words[10 * intent : 10 * intent + 10]
        text = " ".join(draw.choice(own if draw.random() < 0.25 else words) for _ in range(8))
        return Example(text, (f"i{intent}",))

    return [[example(row % 8) for row in range(size)] for size in sizes]


@pytest.mark.parametrize("rows", [2_500, 5_500])
def test_held_out_accuracy_matches_new_rows_when_landmarks_are_averages(rows, tmp_path):
    seen, unseen = noisy_examples(rows, 3_000)
    model = train(seen, TrainingOptions(encoder="none"), tmp_path).model
    assert model.metadata.metrics.accuracy == pytest.approx(
        evaluate(model, unseen).accuracy, abs=0.03
    )


def test_many_noisy_rows_averaged_are_about_as_accurate_as_the_exact_solve(monkeypatch, tmp_path):
    seen, unseen = noisy_examples(6_000, 3_000)
    monkeypatch.setattr("training.pipeline.SAMPLED_ROWS", 100)
    accuracy = {}
    for limit in (500, 16_000):
        monkeypatch.setattr(kernel, "MOST_ROWS", limit)
        model = train(seen, TrainingOptions(encoder="none"), tmp_path).model
        accuracy[limit] = evaluate(model, unseen).accuracy
    assert accuracy[500] > accuracy[16_000] - 0.03
