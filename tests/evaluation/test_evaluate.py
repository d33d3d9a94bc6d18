"""The figures, checked against scikit-learn's, and the `evaluate` command."""

import json

import numpy as np
import pytest
from sklearn import metrics as reference

from intentd.errors import DataError
from intentd.metadata import TrainingOptions
from tests.conftest import SHOP_CSV, bot_examples
from tests.evaluation.conftest import graded, random_grading
from training import model_state, pipeline
from training.evaluation import evaluate
from training.examples import Example

TEST_ROWS = [
    Example("could you tell me where my order is now", ("order_status",)),
    Example("please cancel this order for me today", ("cancel_order",)),
    Example("I would like a refund of my money", ("refund",)),
    Example("I would like to cancel my whole order", ("greet",)),
    Example("qzx vbnk", ()),
]


@pytest.mark.parametrize("seed", range(4))
def test_single_label_figures_match_scikit_learn(seed):
    result = random_grading(seed)
    marks = result.marks
    inside, answered = marks.targets.any(axis=1), marks.probabilities.max(axis=1) >= 0.5
    labels = np.where(inside, marks.targets.argmax(axis=1), -1)
    tops = marks.probabilities.argmax(axis=1)
    answers = np.where(answered, tops, -1)
    assert result.accuracy == pytest.approx(reference.accuracy_score(labels[inside], tops[inside]))
    assert result.accepted_and_right == pytest.approx((labels == answers)[inside].mean())
    assert result.matthews == pytest.approx(reference.matthews_corrcoef(labels, answers))
    outside = result.out_of_scope
    expected = reference.precision_recall_fscore_support(~inside, ~answered, average="binary")
    assert (outside.precision, outside.recall, outside.f1) == pytest.approx(expected[:3])

    result = random_grading(seed, none_share=0)
    labels, tops = result.marks.targets.argmax(axis=1), result.marks.probabilities.argmax(axis=1)
    assert result.macro_f1 == pytest.approx(reference.f1_score(labels, tops, average="macro"))
    assert result.out_of_scope is None


@pytest.mark.parametrize("seed", range(4))
def test_multi_label_figures_match_scikit_learn(seed):
    result = random_grading(seed, most_labels=3)
    pair = result.marks.targets, result.marks.probabilities >= 0.5
    assert result.micro_f1 == pytest.approx(reference.f1_score(*pair, average="micro"))
    assert result.macro_f1 == pytest.approx(reference.f1_score(*pair, average="macro"))
    assert result.exact_match == pytest.approx(reference.accuracy_score(*pair))
    own = [(one.precision, one.recall, one.f1, one.examples) for one in result.per_intent.values()]
    assert np.allclose(np.transpose(own), reference.precision_recall_fscore_support(*pair))


def test_a_label_that_the_model_lacks_is_named_and_counts_as_an_error_at_any_threshold():
    result = graded([["a"], ["new"], ["a", "new"]], [[0.9], [0], [0.9]], "a", threshold=0)
    assert result.unknown_intents == {"new": 2}
    assert result.accuracy == pytest.approx(2 / 3)
    assert result.exact_match == pytest.approx(1 / 3)
    assert result.per_intent["new"].recall == 0
    assert result.out_of_scope is None


def test_only_out_of_scope_rows_give_no_accuracy():
    result = graded([[], []], [[0.9], [0.1]], "a")
    assert (result.accuracy, result.macro_f1, result.calibration_error) == (None, None, None)
    assert result.out_of_scope.recall == 0.5


def test_figures_come_from_the_answers_that_a_client_gets(shop):
    rows = [*TEST_ROWS, Example("cancel my order and give me a refund", ("cancel_order", "refund"))]
    marks = evaluate(shop, rows).marks
    for example, accepted in zip(rows, marks.accepted, strict=True):
        names = {marks.intents[column] for column in np.flatnonzero(accepted)}
        assert names == set(shop.classify(example.text).intents)
    assert evaluate(shop, rows, threshold=1e-6).out_of_scope.recall == 0


def test_the_encoder_share_is_what_explanations_report(shop_store):
    from intentd import Options

    model = shop_store.load()
    rows = [*TEST_ROWS, *bot_examples(SHOP_CSV)[:5]]
    answers = model.classify_many([one.text for one in rows], Options(explain=True))
    used = np.mean([answer.explanation.used_encoder for answer in answers])
    assert 0 < used < 1
    assert evaluate(model, rows).encoder_share == used


def test_training_rows_are_found_though_retyped_long_or_not_kept(small_bot, monkeypatch, tmp_path):
    monkeypatch.setattr(model_state, "PHRASES_PER_INTENT", 1)
    long = "where is my order " * 30
    rows = [*small_bot, Example(f"{long} today", ("order_status",))]
    model = pipeline.train(rows, TrainingOptions(encoder="none"), tmp_path).model
    retyped = [Example(f" {one.text.upper()}!", one.intents, "seen") for one in rows]
    fresh = [Example(f"{long} tomorrow", ("order_status",), "fresh"), TEST_ROWS[3]]
    result = evaluate(model, retyped + fresh)
    assert result.rows_in_training == ["seen"] * len(rows)
    assert result.unseen_accuracy == 0.5


def test_another_bots_test_file_is_refused(shop):
    with pytest.raises(DataError, match=r'"vacation".*knows none of those.*--rename'):
        evaluate(shop, [Example("оформите отпуск", ("vacation",))])


def test_the_gate_passes_at_the_minimum_and_fails_above_it(cli, own_store, write_csv):
    test = write_csv("test.csv", TEST_ROWS)
    passed = cli("evaluate", test, "--min-accuracy", 0.75)
    assert "75.0%" in passed.stdout and "Out-of-scope recall" in passed.stdout
    assert "Warning" not in passed.stderr
    failed = cli("evaluate", test, "--min-accuracy", 0.76, "--json", ok=False)
    assert "Accuracy is 0.7500, below --min-accuracy 0.76" in failed.stderr
    result = json.loads(failed.stdout)
    assert (result["model"], result["rows"], result["accuracy"]) == ("shop", 5, 0.75)
    assert result["per_intent"]["greet"]["confused_with"] == {"cancel_order": 1}


def test_the_gate_does_not_pass_for_want_of_rows(cli, own_store, write_csv):
    test = write_csv("test.csv", TEST_ROWS)
    renames = [f"--rename={one.intents[0]}=none" for one in TEST_ROWS if one.intents]
    failed = cli("evaluate", test, "--min-accuracy", 0.5, *renames, ok=False)
    assert "every row is labelled none" in failed.stderr
    assert "such as 0.9, but got 90" in cli("evaluate", test, "--min-accuracy", 90, ok=False).stderr


def test_the_command_warns_of_unknown_labels_and_training_rows(cli, own_store, write_csv, tmp_path):
    rows = [*TEST_ROWS, bot_examples(SHOP_CSV)[0], Example("will it rain", ("weather",))]
    result = cli("evaluate", write_csv("test.csv", rows), "--report", "out.html")
    page = (tmp_path / "out.html").read_text(encoding="utf-8")
    for shown in (result.stderr, page.replace("&#34;", '"')):
        assert 'lacks the intent "weather" (1 row)' in shown
        assert "trained on 1 of the 7 test rows" in shown and "test.csv, line 7" in shown
