"""What the report says. tests/browser/test_report.py looks at it."""

import numpy as np
import pytest
from sklearn.metrics import confusion_matrix

from intentd.errors import OptionError
from intentd.metadata import TrainingOptions
from tests.evaluation.conftest import graded, random_grading
from training import pipeline, report
from training.evaluation import grade
from training.report import confusion, mistakes, plots
from training.report.words import strongest_words


def test_the_matrix_matches_scikit_learns():
    marks = random_grading(0, none_share=0).marks
    (matrix,) = confusion.matrices(marks, confusion.count(marks))
    order = [marks.intents.index(name) for name in matrix.rows]
    labels, tops = marks.targets.argmax(axis=1), marks.probabilities.argmax(axis=1)
    assert matrix.counts == confusion_matrix(labels, tops, labels=order).tolist()


def test_among_many_intents_confused_ones_are_shown_side_by_side_and_no_row_is_lost():
    names = [f"intent{column}" for column in range(250)]
    cells = [(at, at) for at in range(250)] + [(7, 240)] * 5 + [(130, 60)] * 3 + [(9, 200)]
    marks = graded([[names[a]] for a, _ in cells], np.eye(250)[[b for _, b in cells]], names).marks
    counted = confusion.count(marks)
    worst = confusion.pairs(marks, counted)[0]
    assert (worst.label, worst.predicted, worst.rows) == ("intent7", "intent240", 5)
    focused, wide = confusion.matrices(marks, counted)
    assert (len(focused.rows), len(wide.rows)) == (30, 200)
    for matrix in (focused, wide):
        assert abs(matrix.rows.index("intent7") - matrix.rows.index("intent240")) == 1
        assert abs(matrix.rows.index("intent130") - matrix.rows.index("intent60")) == 1
        wanted = [marks.targets[:, names.index(name)].sum() for name in matrix.rows]
        assert list(map(sum, matrix.counts)) == wanted


@pytest.mark.parametrize("seed", range(3))
def test_every_wrong_answer_is_listed_once_with_the_surest_first(seed):
    result = random_grading(seed, most_labels=2)
    kinds = mistakes.by_kind(result.marks)
    texts = [one.example.text for kind in kinds for one in kind.shown]
    assert len(kinds) == 4
    assert len(set(texts)) == len(texts) == round(result.rows * (1 - result.exact_match))
    for kind in kinds:
        chances = [one.given[0][1] for one in kind.shown]
        assert chances == sorted(chances, reverse=True)


def test_the_plots_pass_through_the_printed_figures():
    result = random_grading(0)
    charts = plots.charts(result.marks, result.threshold)
    right, _, refused = (dict(line.points)[0.5] for line in charts.lines)
    assert (right, refused) == (result.accepted_and_right, result.out_of_scope.recall)
    hits = sum(one.hit_rate * one.rows for one in charts.reliability)
    assert hits == pytest.approx(result.accuracy * result.in_scope_rows)


@pytest.mark.parametrize("algorithm", ["kernel", "logreg", "naive-bayes", "tree"])
def test_the_strongest_words_are_the_telling_ones(algorithm, small_bot, tmp_path):
    options = TrainingOptions(algorithm=algorithm, encoder="none")
    words = strongest_words(pipeline.train(small_bot, options, tmp_path).model)
    assert "cancel" in words["cancel_order"][:2]
    assert {"refund", "money"} & set(words["refund"][:2])


def test_a_bot_with_nothing_held_out_still_gets_a_page(shop):
    intents = shop.metadata.intents
    page = report.render(
        "Title", "Lead", grade(intents, [], np.zeros((0, len(intents))), 0.5), shop
    )
    assert "No row was scored." in page and "nan" not in page.split("</style>")[1]


def test_a_failed_write_says_so_and_leaves_nothing(tmp_path):
    (tmp_path / "taken.html").mkdir()
    with pytest.raises(OptionError, match="Cannot write the report"):
        report.save("page", tmp_path / "taken.html")
    assert [path.name for path in tmp_path.iterdir()] == ["taken.html"]


@pytest.mark.parametrize(
    ("command", "place", "message"),
    [
        ("train", "bot.csv", "ends in .html"),
        ("evaluate", "missing/out.html", "missing is not a folder"),
        ("compare", "bot.csv/out.html", "bot.csv is not a folder"),
    ],
)
def test_a_bad_place_is_refused_before_any_work(command, place, message, cli, tmp_path):
    (tmp_path / "bot.csv").write_text("text,intent\nhi,greet\n")
    assert message in cli(command, "bot.csv", "--report", place, ok=False).stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["text,intent\nhi,greet\n"]
