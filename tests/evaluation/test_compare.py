"""Folds, intervals and the `compare` command."""

import json
import random
import sys

import numpy as np
import pytest
from scipy import stats

from intentd.errors import DataError, OptionError
from intentd.metadata import TrainingOptions
from tests.evaluation.conftest import graded
from training import comparison, pipeline
from training.algorithms import ALGORITHMS, svm, svm_rbf
from training.comparison import Plan, compare
from training.evaluation import evaluate
from training.examples import Example
from training.lineup import line_up
from training.rows import arrange
from training.splits import split
from training.uncertainty import bootstrap, chance_of, within_noise


def marks_with(right):
    """Two intents in turn, with each row's top intent right or wrong as given."""
    labels = np.arange(len(right)) % 2
    tops = np.where(right, labels, 1 - labels)
    return graded([["ab"[label]] for label in labels], np.eye(2)[tops], "ab").marks


def plan(*algorithms, **fields):
    return Plan({name: {} for name in algorithms}, "none", **fields)


def test_folds_are_stratified_keep_duplicates_together_and_ignore_row_order(small_bot):
    text = "my blue parcel never came"
    twins = [Example(one, ("order_status",)) for one in (text, f"{text} here", f"so {text}")]
    lone = Example("talk to a human", ("agent",))
    examples = [*small_bot, *twins, Example(text.upper(), ("refund",)), lone]
    rows = arrange(examples)
    splits = split(rows, 5)
    tested = [example for one in splits for example in one.test]
    assert len(tested) == len(set(tested)) and set(tested) == set(rows.examples) - {lone}
    for one in splits:
        assert set(one.train) == set(rows.examples) - set(one.test)
        assert len({name for example in one.test for name in example.intents}) == 5
        assert sum(text in example.text.lower() for example in one.test) in (0, 4)
    random.Random(0).shuffle(examples)
    assert [one.test for one in split(arrange(examples), 5)] == [one.test for one in splits]


def test_the_interval_is_the_binomial_one_and_repeats_do_not_narrow_it():
    right = np.arange(400) % 5 > 0
    accuracy, macro_f1 = bootstrap(marks_with(right), np.arange(400))
    exact = stats.binomtest(320, 400).proportion_ci()
    assert accuracy.value == 0.8
    assert (accuracy.low, accuracy.high) == pytest.approx((exact.low, exact.high), abs=0.007)
    assert macro_f1.low < macro_f1.value == pytest.approx(0.8) and macro_f1.high > 0.8
    repeated, _ = bootstrap(marks_with(np.tile(right, 4)), np.tile(np.arange(400), 4))
    assert repeated == accuracy


@pytest.mark.parametrize(("wins", "losses"), [(4, 0), (12, 5), (40, 20), (7, 7)])
def test_the_chance_of_a_gap_is_the_sign_tests(wins, losses):
    gaps = np.array([1.0] * wins + [-1.0] * losses + [0.0] * 50)
    assert chance_of(gaps) == pytest.approx(stats.binomtest(wins, wins + losses).pvalue, abs=0.02)


def test_small_gaps_are_within_noise_and_large_ones_are_not():
    best, *others = (marks_with(np.arange(200) >= wrong) for wrong in (10, 10, 40, 13))
    assert within_noise(best, others, np.arange(200)) == [True, False, True]
    # Thirty rows that are all one phrase are one piece of evidence.
    assert within_noise(best, others, np.maximum(np.arange(200), 40)) == [True, True, True]


def test_a_test_file_gives_the_figures_of_train_then_evaluate(small_bot, tmp_path):
    train, test = small_bot[::2], small_bot[1::2]
    (entry,) = compare(train, plan("kernel", test=test), tmp_path).ranking
    model = pipeline.train(train, TrainingOptions(encoder="none"), tmp_path).model
    alone = evaluate(model, test)
    assert entry.evaluation.per_intent == alone.per_intent
    assert (entry.accuracy.value, entry.macro_f1.value) == pytest.approx(
        (alone.accuracy, alone.macro_f1)
    )


def test_meaningless_labels_score_at_chance_however_many_duplicates(tmp_path):
    draw = random.Random(0)
    words = ["".join(draw.choices("abcdefghijklmnop", k=6)) for _ in range(400)]
    texts = [(" ".join(draw.sample(words, 4)), (draw.choice("wxyz"),)) for _ in range(60)]
    examples = [Example(text + end, label) for text, label in texts for end in ("", "!", " please")]
    (entry,) = compare(examples, plan("least-squares"), tmp_path).ranking
    assert entry.accuracy.low < 0.25 < entry.accuracy.high < 0.5


def test_algorithms_that_cannot_run_are_named_and_the_rest_are_ranked(
    small_bot, monkeypatch, tmp_path
):
    monkeypatch.setitem(sys.modules, "torch", None)
    monkeypatch.setattr(svm_rbf, "MOST_ROWS", 10)
    monkeypatch.setattr(svm, "fit", lambda *_, **__: np.empty(1 << 60, dtype=np.int8))
    result = compare(small_bot, plan("lstm", "svm-rbf", "svm", "kernel", folds=1), tmp_path)
    assert [entry.algorithm for entry in result.ranking] == ["kernel"]
    assert "pip install" in result.skipped["lstm"]
    assert "up to 10 rows" in result.skipped["svm-rbf"]
    assert "MemoryError" in result.skipped["svm"]
    with pytest.raises(DataError, match=r"No algorithm could run\. svm-rbf: "):
        compare(small_bot, plan("svm-rbf"), tmp_path)


def test_large_data_is_scored_on_one_fifth(small_bot, monkeypatch):
    monkeypatch.setattr(comparison, "MOST_FOLDED_ROWS", 50)
    (only,) = comparison.choose_splits(arrange(small_bot), plan("kernel"))
    assert len(only.test) == pytest.approx(len(small_bot) / 5, abs=3)


def test_data_with_nothing_to_hold_out_is_refused(tmp_path):
    with pytest.raises(DataError, match="Too few examples"):
        compare([Example("hi", ("greet",)), Example("bye", ("bye",))], plan("kernel"), tmp_path)


def test_parameters_go_to_the_algorithms_that_have_them():
    assert list(line_up(None, {})) == list(ALGORITHMS)
    assert line_up("kernel, svm,svm-rbf", {"svm_rbf.C": "3", "C": "2"}) == {
        "kernel": {},
        "svm": {"C": "2"},
        "svm-rbf": {"C": "3"},
    }
    for names, params, message in [
        ("kernel,svn", {}, "no algorithm named 'svn'"),
        ("kernel", {"C": "2"}, '"C" belongs to none of kernel'),
        ("kernel", {"svm.C": "2"}, '"svm.C" belongs to none of kernel'),
        ("kernel,logreg", {"penalty": "l1"}, "For kernel: .* write ALGORITHM.KEY=VALUE"),
    ]:
        with pytest.raises(OptionError, match=message):
            line_up(names, params)


def test_the_command_ranks_reports_and_publishes_nothing(cli, small_bot, write_csv, tmp_path):
    flags = ["--encoder=none", "--algorithms=tree,kernel", "--param=tree.depth=1", "--folds=2"]
    data = write_csv("bot.csv", small_bot)
    result = json.loads(cli("compare", data, *flags, "--json").stdout)
    best, stump = result["ranking"]
    assert (best["algorithm"], stump["within_noise"], result["skipped"]) == ("kernel", False, {})
    assert best["accuracy_interval"][0] < best["accuracy"] < best["accuracy_interval"][1]
    assert min(best["training_seconds"], best["latency_ms"], best["size_bytes"]) > 0
    table = cli("compare", data, *flags, "--report", "out.html").stdout
    gap = f"{100 * (best['accuracy'] - stump['accuracy']):.1f} points lower"
    assert gap in table and gap in (tmp_path / "out.html").read_text(encoding="utf-8")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["bot.csv", "out.html"]
