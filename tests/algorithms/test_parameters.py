import json
from types import SimpleNamespace

import numpy as np
import pytest

from intentd.errors import OptionError
from intentd.heads.trees import LEAF
from intentd.lexicon import CHARACTER_MARK
from intentd.metadata import TrainingOptions
from intentd.model import Model
from tests.algorithms.conftest import few_intents, problem_for
from tests.conftest import ROOT, SHOP_CSV
from training import deep
from training.algorithms import ALGORITHMS, find_parameters, module_of, search_space
from training.pipeline import train
from training.vocabulary import lexical_matrix


@pytest.mark.parametrize("name", ALGORITHMS)
def test_an_unknown_key_is_refused_with_the_valid_ones(name):
    with pytest.raises(OptionError, match='no parameter "speed"') as refusal:
        find_parameters(name, {"speed": "11"})
    assert all(key in str(refusal.value) for key in ["weighting", *search_space(name)])


@pytest.mark.parametrize("name", ALGORITHMS)
def test_every_key_refuses_nonsense_by_name(name):
    for key in module_of(name).Parameters.model_fields:
        for value in ("-1", "nan", "inf", "many", "", "9" * 30):
            with pytest.raises(OptionError, match=f"parameter {key} cannot be"):
                find_parameters(name, {key: value})


@pytest.mark.parametrize("name", ALGORITHMS)
def test_each_searched_key_has_valid_values_that_include_its_default(name):
    assert search_space(name)
    for key, values in search_space(name).items():
        parsed = [find_parameters(name, {key: value}) for value in values]
        assert len(set(parsed)) == len(values) > 1
        assert find_parameters(name, {}) in parsed


@pytest.mark.parametrize("name", ALGORITHMS)
def test_the_manual_names_every_key(name):
    manual = (ROOT / "docs" / "algorithms.md").read_text(encoding="utf-8")
    keys = [name, *module_of(name).Parameters.model_fields]
    assert [key for key in keys if f"`{key}`" not in manual] == []


@pytest.mark.parametrize(
    ("name", "params", "message"),
    [
        ("svm", {"word_ngrams": "none", "char_ngrams": "none"}, "both be none"),
        ("svm", {"word_ngrams": "3-2"}, "range such as 1-2"),
        ("ensemble", {"members": "svm"}, "two or more"),
        ("ensemble", {"members": "svm,ensemble"}, "two or more"),
    ],
)
def test_values_that_cannot_work_are_refused(name, params, message):
    with pytest.raises(OptionError, match=message):
        find_parameters(name, params)


def test_ngram_ranges_choose_the_terms():
    terms = problem_for("svm", word_ngrams="3", char_ngrams="4")[0].lexicon.columns
    grams = [term for term in terms if term.startswith(CHARACTER_MARK)]
    assert {len(gram) - 1 for gram in grams} == {4}
    assert {len(term.split()) for term in terms.keys() - grams} == {3}


@pytest.mark.parametrize(
    "params", [{"word_ngrams": "2", "char_ngrams": "none"}, {"word_ngrams": "none"}]
)
def test_phrases_alone_or_letters_alone_are_enough_to_train(params, tmp_path):
    model = train(few_intents(), TrainingOptions(encoder="none", params=params), tmp_path).model
    reloaded = Model(model.metadata, model.state(), None)
    assert reloaded.classify("where is my order").intent == "order_status"


def test_the_vocabulary_cap_keeps_frequent_terms_and_the_words_of_the_shortest_texts():
    lexicon = problem_for("svm", vocabulary="300")[0].lexicon
    assert 75 <= lexicon.size <= 300
    assert {"order", "👍"} <= lexicon.columns.keys()


def test_a_very_frequent_word_can_be_dropped():
    lexicon = problem_for("svm", max_share="0.1")[0].lexicon
    frequent, rare = lexical_matrix(lexicon, [["order"], ["yes"]]).toarray()
    assert not frequent.any()
    assert rare.any()


@pytest.mark.parametrize(
    ("weighting", "repeats_count", "rarity_counts"),
    [("indicator", False, False), ("count", True, False), ("tfidf", False, True)],
)
def test_weightings(weighting, repeats_count, rarity_counts):
    lexicon = problem_for("svm", weighting=weighting, word_ngrams="1", char_ngrams="none")[
        0
    ].lexicon
    texts = [["order", "yes"], ["order", "order", "yes"]]
    once, twice = lexical_matrix(lexicon, texts).toarray()
    order, yes = lexicon.columns["order"], lexicon.columns["yes"]
    assert (twice[order] > once[order]) == repeats_count
    assert (once[yes] > once[order]) == rarity_counts


def test_a_large_corpus_of_documents_goes_without_character_ngrams_unless_asked():
    documents, messages = [["word"] * 300] * 25_000, [["word"] * 10] * 150_000
    assert find_parameters("svm", {}).rules(documents).word_terms("word") == ["word"]
    assert len(find_parameters("svm", {}).rules(messages).word_terms("word")) > 1
    assert find_parameters("svm", {"char_ngrams": "3-4"}).rules(documents).char_ngrams == (3, 4)


def test_l1_leaves_most_weights_at_zero():
    used = {}
    for penalty in ("l1", "l2"):
        problem, parameters = problem_for("logreg", penalty=penalty)
        head = module_of("logreg").fit_head(problem, None, parameters)
        used[penalty] = (head.lexical.words != 0).mean()
    assert used["l1"] < 0.1 < 0.9 < used["l2"]


def test_depth_and_size_shape_the_trees():
    problem, parameters = problem_for("forest", trees="3", depth="1")
    head = module_of("forest").fit_head(problem, None, parameters)
    assert head.roots.shape == (4, 3)
    assert (head.columns != LEAF).sum() == 12


@pytest.mark.parametrize(
    ("name", "params"), [("svm-rbf", {}), ("ensemble", {"members": "svm,svm-rbf"})]
)
@pytest.mark.parametrize(("rows", "words"), [(25_000, 3), (5_000, 300)])
def test_svm_rbf_refuses_large_data_and_names_another_way(name, params, rows, words):
    with pytest.raises(OptionError, match=f"{rows:,} rows.*--algorithm kernel"):
        find_parameters(name, params).admit([["word"] * words] * rows)


def test_lstm_without_pytorch_gives_the_install_command(monkeypatch):
    monkeypatch.setattr(deep, "find_spec", lambda name: None)
    with pytest.raises(OptionError, match=r"lstm needs PyTorch.*\[deep\]"):
        problem_for("lstm")


def test_a_bad_param_is_refused_before_the_data_is_read(cli):
    assert "Choose from:" in cli("train", "missing.csv", "--param", "C=1", ok=False).stderr
    assert "KEY=VALUE" in cli("train", "missing.csv", "--param", "penalty", ok=False).stderr


def test_a_retrain_keeps_params_until_they_are_replaced_or_restored(cli):
    def stored(*flags):
        result = cli("train", SHOP_CSV, "--encoder", "none", "--json", *flags)
        return json.loads(result.stdout)["options"]["params"]

    first = stored("--param", "penalty=0.1", "--param", "max-share=0.5", "--param", "sharpness=2")
    assert first == {"penalty": "0.1", "max_share": "0.5", "sharpness": "2"}
    second = stored("--param", "penalty=0.2", "--param", "sharpness=default")
    assert second == {"penalty": "0.2", "max_share": "0.5"}
    assert stored("--algorithm", "svm") == {}


@pytest.mark.usefixtures("deep")
def test_lstm_keeps_the_last_epoch_that_gained_and_stops_when_patience_ends(monkeypatch):
    from training.algorithms import recurrent

    run = []

    def scripted(corpus, rows, parameters):
        for loss in (3.0, 2.0, 2.1, 1.0, 0.999, 1.2, 0.1):
            run.append(loss)
            yield SimpleNamespace(loss=lambda corpus, rows: np.float64(run[-1] * len(rows)))

    monkeypatch.setattr(recurrent, "epochs", scripted)
    monkeypatch.setattr(recurrent, "FEWEST_EPOCHS", 1)
    assert recurrent.count_epochs(*problem_for("lstm", epochs="7", patience="2")) == 4
    assert len(run) == 6


def test_feature_options_that_leave_no_term_are_refused():
    with pytest.raises(OptionError, match="no term to learn from"):
        problem_for("svm", word_ngrams="1", max_share="0.001")
