"""`--tune`: what it tries, when it stops, and which rows it reports on."""

import json

import numpy as np
import pytest

from intentd.errors import DataError, OptionError
from intentd.metadata import TrainingOptions
from intentd.store import Store
from tests.conftest import train_into
from training import comparison, tuning
from training.algorithms import ALGORITHMS, find_parameters, svm_rbf
from training.examples import Example
from training.sentences import tuned
from training.tuning import Budget, Search, candidates, credit, search, train_tuned, winner

LEXICAL = TrainingOptions(encoder="none")


@pytest.fixture
def searched(monkeypatch):
    """Stands in for the search, and records the examples that each one was shown."""
    shown = []

    def record(examples, options, *_):
        shown.append(set(examples))
        return Search({"penalty": "0.4"}, {"penalty": "0.4"}, 2, 2)

    monkeypatch.setattr(tuning, "search", record)
    monkeypatch.setattr(comparison, "search", record)
    return shown


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_every_algorithm_has_distinct_trials_that_begin_with_its_defaults(algorithm):
    trials = candidates(TrainingOptions(algorithm=algorithm), ())
    assert trials[0] == {}
    assert len({find_parameters(algorithm, params) for params in trials}) == len(trials) > 1


def test_typed_parameters_are_not_searched():
    trials = candidates(TrainingOptions(params={"penalty": "7", "sharpness": "3"}), ["penalty"])
    assert {params["penalty"] for params in trials} == {"7"}
    assert len({params["sharpness"] for params in trials}) > 1


def test_a_row_is_credited_for_its_intents_among_as_many_top_scores():
    scores = np.array([[0.9, 0.5, 0.1]] * 4)
    targets = np.array([[1, 0, 0], [0, 1, 0], [1, 0, 1], [1, 1, 0]], dtype=bool)
    assert credit(scores, targets).tolist() == [1, 0, 0.5, 1]


def test_the_starting_parameters_stay_unless_clearly_beaten():
    start = (np.arange(100) % 4 > 0).astype(float)
    lucky, better = np.roll(start, 1), start.copy()
    lucky[1], better[:40] = 1, 1
    assert lucky.mean() > start.mean()
    assert winner({0: start, 1: lucky}) == 0
    assert winner({0: start, 1: lucky, 2: better}) == 2
    assert winner({2: better}) == winner({}) == 0


def test_train_reports_only_on_rows_that_the_search_never_saw(small_bot, searched, tmp_path):
    trained, _, reported = train_tuned(small_bot, LEXICAL, Budget(1), tmp_path)
    metadata = trained.model.metadata
    assert searched[0].isdisjoint(reported.examples)
    assert metadata.options.params == {"penalty": "0.4"}
    assert metadata.metrics.rows == len(searched[0]) + metadata.metrics.held_out_rows
    tops = [reported.intents[column] for column in reported.probabilities.argmax(axis=1)]
    right = [top in one.intents for top, one in zip(tops, reported.examples, strict=True)]
    assert metadata.metrics.accuracy == pytest.approx(np.mean(right))
    assert sum(one.examples for one in metadata.per_intent.values()) >= metadata.metrics.rows


def test_compare_tunes_each_fold_without_its_test_rows(small_bot, searched, tmp_path):
    plan = comparison.Plan({"kernel": {}}, "none", folds=2, tune_seconds=1)
    result = comparison.compare(small_bot, plan, tmp_path)
    tested = list(result.ranking[0].evaluation.marks.examples)
    first = len(searched[1])
    assert searched == [set(tested[first:]), set(tested[:first])]
    assert result.best_model.metadata.options.params == {"penalty": "0.4"}
    assert tuned(result.ranking[0].searches) == "penalty=0.4 in 2 of 2 folds (4 trials)"


def test_trials_that_outlast_the_budget_are_stopped(small_bot, tmp_path):
    # Each of these would take minutes.
    slow = {"hidden": "2000", "epochs": "1000"}
    options = TrainingOptions(algorithm="mlp", encoder="none", params=slow)
    found = search(small_bot, options, Budget(0.3, slow), tmp_path)
    assert (found.params, found.tried) == (slow, 0)
    assert "raise --tune-seconds" in tuned([found])


def test_what_cannot_be_tuned_is_refused_before_any_trial(small_bot, monkeypatch, tmp_path):
    with pytest.raises(DataError, match="two or more different examples"):
        train_tuned([Example("hi", ("greet",))], LEXICAL, Budget(1), tmp_path)
    monkeypatch.setattr(svm_rbf, "MOST_ROWS", 90)
    monkeypatch.setattr(tuning, "SEARCHED_ROWS", 20)
    with pytest.raises(OptionError, match="svm-rbf compares every pair"):
        search(small_bot, TrainingOptions(algorithm="svm-rbf", encoder="none"), Budget(1), tmp_path)


def test_tuning_a_retrain_replaces_a_bad_stored_parameter(cli, small_bot, write_csv, tmp_path):
    data = write_csv("bot.csv", small_bot)
    stored = {"algorithm": "tree", "encoder": "none", "params": {"leaf_size": "500"}}
    train_into(Store(tmp_path / "models"), "default", small_bot, **stored)
    result = cli("train", data, "--tune", "--param=depth=6", "--json", "--report=out.html")
    metadata = json.loads(result.stdout)
    params, metrics = metadata["options"]["params"], metadata["metrics"]
    assert params["depth"] == "6" and params["leaf_size"] != "500"
    assert f"Tuning: leaf_size={params['leaf_size']} (6 trials)" in result.stderr
    assert metrics["held_out_rows"] < metrics["rows"] / 3
    page = (tmp_path / "out.html").read_text(encoding="utf-8")
    assert f"Scored on {metrics['held_out_rows']} training examples" in page
    assert "but got nan" in cli("train", data, "--tune-seconds=nan", ok=False).stderr
