"""A stored head gives the scores of the library that fitted it, on texts that neither has seen."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.svm import SVC

from intentd.heads import HEADS
from intentd.heads.sparse import SparseVectors
from intentd.serialise import _pack, _unpack
from tests.algorithms.conftest import UNSEEN_WORDS, problem_for, random_vectors
from training.algorithms import (
    ensemble,
    find_algorithm,
    forest,
    growing,
    module_of,
    naive_bayes,
    svm_rbf,
)
from training.algorithms.linear import bounded_effort
from training.algorithms.problem import Fit, with_none
from training.vocabulary import lexical_matrix


class Case:
    """One algorithm's training table, and unseen texts both as words and as a table."""

    def __init__(self, name, dense, **params):
        self.module = module_of(name)
        self.problem, self.parameters = problem_for(name, **params)
        self.view = random_vectors(len(self.problem.words), 0) if dense else None
        self.features, self.targets = self.problem.table(self.view)
        self.words = UNSEEN_WORDS + [words[1:] for words in self.problem.words[::3]]
        self.vectors = random_vectors(len(self.words), 1) if dense else None
        self.unseen = lexical_matrix(self.problem.lexicon, self.words)
        if dense:
            self.unseen = sparse.hstack([self.unseen, sparse.csr_array(self.vectors)], "csr")

    def check(self, expected, head=None, tolerance=2e-5):
        head = head or self.module.fit_head(self.problem, self.view, self.parameters)
        stored = HEADS[head.kind].from_state(_unpack(_pack(head.state())), self.problem.lexicon)
        assert np.ptp(expected) > 0.05
        served = stored.scores(self.words, self.vectors)
        np.testing.assert_allclose(served, expected, atol=tolerance, rtol=tolerance)

    def each_intent(self, model):
        features = self.features.astype(np.float64)
        with bounded_effort():
            return [clone(model).fit(features, target) for target in self.targets.T]


@pytest.fixture(params=[False, True], ids=["lexical", "with vectors"])
def dense(request):
    return request.param


@pytest.mark.parametrize(
    "params",
    [
        {},
        {"penalty": "l1", "C": "20"},
        {"weighting": "count", "word_ngrams": "1-3", "char_ngrams": "none"},
        {"weighting": "indicator", "vocabulary": "200", "max_share": "0.1"},
    ],
)
def test_logreg(dense, params):
    case = Case("logreg", dense, **params)
    models = case.each_intent(case.module.estimator(case.parameters))
    case.check(np.column_stack([model.predict_proba(case.unseen)[:, 1] for model in models]))


def test_svm(dense):
    case = Case("svm", dense)
    models = case.each_intent(case.module.estimator(case.parameters))
    case.check(np.column_stack([model.decision_function(case.unseen) + 1 for model in models]) / 2)


def test_svm_rbf_against_the_librarys_own_kernel(dense, monkeypatch):
    monkeypatch.setattr(svm_rbf, "BLOCK", 50)
    case = Case("svm-rbf", dense, C="3", gamma="0.7")
    models = case.each_intent(SVC(C=3, gamma=0.7))
    margins = np.column_stack([model.decision_function(case.unseen) for model in models])
    # libsvm stops within 0.001 of the best margins.
    case.check((margins + 1) / 2, tolerance=2e-3)


def test_least_squares(dense):
    case = Case("least-squares", dense)
    model = case.module.estimator(case.parameters)
    case.check(model.fit(case.features, case.targets.astype(np.float32)).predict(case.unseen))


@pytest.mark.parametrize("variant", ["multinomial", "bernoulli"])
def test_naive_bayes(dense, variant):
    case = Case("naive-bayes", dense, variant=variant)
    model, odds = case.module.estimator(case.parameters), []
    unseen = sparse.hstack([case.unseen.maximum(0), sparse.csr_array((len(case.words), 1))])
    for target in case.targets.T:
        model.fit(naive_bayes.counts_of(case.features), target, naive_bayes.balance(target))
        odds.append(np.diff(model.predict_log_proba(unseen))[:, 0])
    case.check(np.column_stack(odds), tolerance=2e-4)


@pytest.mark.parametrize(
    ("name", "params"),
    [("tree", {}), ("tree", {"depth": "2", "leaf_size": "4"}), ("forest", {"rivals": "0"})],
)
def test_trees(dense, name, params):
    case, expected = Case(name, dense, **params), []
    for intent in range(case.targets.shape[1]):
        sample = growing.draw(case.features, case.targets, intent, case.parameters)
        size = [sample.target.sum()] if name == "tree" else []
        model = case.module.estimator(case.parameters, *size).fit(sample.values, sample.target)
        expected.append(model.predict_proba(case.unseen[:, sample.columns].toarray())[:, 1])
    case.check(np.column_stack(expected))


def test_out_of_bag_scores_are_the_librarys_and_cover_rows_that_no_tree_saw():
    values = random_vectors(90, 0)
    rows = np.arange(30, 90)
    model = RandomForestClassifier(25, oob_score=True, random_state=0)
    scores = forest.out_of_bag(model.fit(values[rows], values[rows, 0] > 0), values, rows)
    np.testing.assert_allclose(scores[rows], model.oob_decision_function_[:, 1], atol=1e-6)
    np.testing.assert_allclose(scores[:30], model.predict_proba(values[:30])[:, 1], atol=1e-6)


def test_softmax(dense):
    case = Case("softmax", dense)
    rows, classes = np.nonzero(with_none(case.targets))
    model = case.module.estimator(case.parameters).fit(case.features[rows], classes)
    case.check(model.predict_proba(case.unseen)[:, :-1])


def test_mlp(dense):
    case = Case("mlp", dense)
    model = case.module.estimator(case.parameters, len(case.targets))
    with bounded_effort():
        model.fit(case.features, with_none(case.targets))
    assert model.out_activation_ == "logistic"
    case.check(model.predict_proba(case.unseen)[:, :-1])


@pytest.mark.usefixtures("deep")
def test_lstm(dense):
    from training.algorithms import recurrent

    case = Case("lstm", dense, max_words="5", learning_rate="0.05")
    network = recurrent.fit_network(recurrent.Corpus(case.problem, case.view, 5), case.parameters)
    unseen = recurrent.Corpus(replace(case.problem, words=case.words), case.vectors, 5)
    expected = network(unseen, np.arange(len(case.words))).sigmoid().detach().numpy()
    case.check(expected, recurrent.fit_head(case.problem, case.view, case.parameters))


def test_ensemble_is_the_weighted_mean_of_its_members():
    case = Case("ensemble", False, members="svm,kernel")
    held = np.arange(len(case.problem.words))
    (whole,) = ensemble.fit(case.problem, held, case.parameters)
    heads = [find_algorithm(name, {})(case.problem, held)[0].head for name in ("svm", "kernel")]
    scores = [head.scores(case.words, None) for head in heads]
    case.check(np.average(scores, axis=0, weights=whole.head.weights), whole.head)


def test_ensemble_leans_on_the_member_that_scored_held_out_rows_better():
    draw = np.random.default_rng(0)
    targets = np.eye(3, dtype=bool)[draw.integers(3, size=3_000)]
    good, guessing = (
        Fit(None, scores)
        for scores in (targets + draw.normal(0, 0.1, targets.shape), draw.random(targets.shape))
    )
    weights = ensemble.blend([guessing, good], targets, np.arange(3_000) % 2).head.weights
    assert weights[1] > 0.9
    assert weights.sum() == pytest.approx(1)


@pytest.mark.parametrize("weighting", ["tfidf", "count", "indicator"])
def test_served_sparse_vectors_are_the_training_matrix(dense, weighting):
    case = Case("tree", dense, weighting=weighting, max_share="0.2")
    served = np.zeros(case.unseen.shape)
    for row, (columns, values) in enumerate(
        SparseVectors(case.problem.lexicon)(case.words, case.vectors)
    ):
        served[row, columns] = values
    np.testing.assert_allclose(served, case.unseen.toarray(), atol=1e-6)
