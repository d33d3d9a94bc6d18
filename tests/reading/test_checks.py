"""What `check` finds, and what it leaves alone."""

import json
from dataclasses import replace
from itertools import compress

import numpy as np
import pytest

from benchmarks.label_noise import swap
from intentd.metadata import TrainingOptions
from tests.conftest import OFFICE_CSV, SHOP_CSV
from training.checks import check_dataset, summarise
from training.examples import Example
from training.held_out import HeldOut
from training.pipeline import hold_out
from training.reading import Dataset, read_examples

SHOP = {
    "en": {
        "greet": "hello|hi there|good morning|good evening|hey|hi bot|greetings|hello again"
        "|good afternoon|hey there",
        "order_status": "where is my order|track my parcel|has my order shipped|order status"
        "|when will it arrive|my package is late|is my order on its way|delivery date please"
        "|where is the courier|any news on my delivery",
        "cancel_order": "cancel my order|I want to cancel|please call off the order|stop the order"
        "|I no longer need this order|cancel the purchase|how do I cancel|withdraw my order"
        "|do not ship it, cancel|I ordered by mistake",
        "refund": "I want a refund|refund me please|how do I get my money back|return my payment"
        "|I need my money returned|reimburse me|when will I be refunded|pay me back"
        "|send the money back to my card|can I be refunded",
        "affirm": "yes|yeah|sure|ok|of course|that is right|correct|yes please|I agree|exactly",
        "deny": "no|nope|no way|not at all|never|that is wrong|no thanks|I disagree|not really|nah",
    },
    "ru": {
        "greet": "привет|здравствуйте|доброе утро|добрый вечер|добрый день|приветствую|привет бот"
        "|здравствуй|всем привет|хай",
        "order_status": "где мой заказ|статус заказа|когда придёт посылка|отследить посылку"
        "|заказ уже отправили|когда доставка|где курьер|посылка задерживается|что с моим заказом"
        "|когда привезут",
        "cancel_order": "отмените заказ|хочу отменить заказ|отмена заказа|заказ больше не нужен"
        "|как отменить покупку|аннулируйте заказ|передумал покупать|отказываюсь от заказа"
        "|отмените покупку|заказал по ошибке",
        "refund": "хочу вернуть деньги|оформите возврат|возврат средств|как получить деньги назад"
        "|верните оплату|когда вернут деньги|нужен возврат денег|верните средства на карту"
        "|возместите стоимость|отдайте мои деньги",
        "affirm": "да|ага|конечно|верно|согласен|хорошо|именно так|да, давайте|ок|точно",
        "deny": "нет|неа|ни за что|не надо|не согласен|неверно|нет, спасибо|не хочу|никогда|не так",
    },
}


def examples_of(phrases, *extra):
    rows = [(text, name) for name, texts in phrases.items() for text in texts.split("|")]
    return [
        Example(text, () if label == "none" else tuple(label.split("+")), f"f.csv, line {line}")
        for line, (text, label) in enumerate([*rows, *extra], start=2)
    ]


def save(path, examples):
    rows = (f'"{e.text}",{"+".join(e.intents) or "none"}\n' for e in examples)
    path.write_text("text,intent\n" + "".join(rows), encoding="utf-8")


def of_kind(kind, examples, held_out=None):
    return [f for f in check_dataset(Dataset(examples), held_out) if f.kind == kind]


@pytest.fixture(params=["en", "ru"])
def language(request):
    return request.param


@pytest.fixture
def encoders(request, language):
    return request.getfixturevalue("shop_store" if language == "en" else "office_store").encoders


@pytest.fixture
def modelled(encoders):
    """The findings of one kind, with the default model's scores."""
    return lambda kind, rows: of_kind(kind, rows, hold_out(rows, TrainingOptions(), encoders))


@pytest.mark.parametrize("label", ["greet", "none"])
def test_a_wrong_label_is_pointed_at_with_the_right_intent(modelled, language, label):
    text = {"en": "give me my money back", "ru": "верните деньги"}[language]
    rows = examples_of(SHOP[language], (text, label), (text.upper(), label))
    first = modelled("wrong_label", rows)[0]
    assert (first.text.lower(), first.suggested, first.level) == (text, "refund", "warning")
    assert first.places == ("f.csv, line 62", "f.csv, line 63")


def test_a_sound_bot_gets_no_wrong_label(modelled, language):
    both = {"en": "cancel it and refund me", "ru": "отмените заказ и верните деньги"}[language]
    signs = ("👍", "affirm"), ("👎", "deny"), ("👋", "greet")
    rows = examples_of(SHOP[language], (both, "cancel_order+refund"), *signs)
    assert modelled("wrong_label", rows) == []


def test_one_intent_under_two_names_is_an_overlap(modelled, language):
    rows = examples_of(SHOP[language])
    rows[31:40:2] = [replace(row, intents=("repay",)) for row in rows[31:40:2]]
    assert modelled("overlap", rows)[0].intents == ("refund", "repay")


def test_most_swapped_labels_of_a_bot_are_found(modelled, language):
    rows = read_examples([SHOP_CSV if language == "en" else OFFICE_CSV]).examples
    swapped, flagged = set(), set()
    for seed in range(3):
        new = {rows[row].place: (name,) for row, name in swap(rows, seed).items()}
        noisy = [replace(row, intents=new.get(row.place, row.intents)) for row in rows]
        swapped |= {(seed, place) for place in new}
        flagged |= {(seed, finding.places[0]) for finding in modelled("wrong_label", noisy)}
    assert len(flagged & swapped) > 0.5 * len(swapped)
    assert len(flagged & swapped) > 0.7 * len(flagged)


@pytest.mark.parametrize("seed", range(20))
def test_any_scores_give_findings_about_real_rows_and_other_intents(seed):
    draw = np.random.default_rng(seed)
    names = ["a", "b", "c"]
    labels = draw.random((draw.integers(0, 40), len(names))) < 0.4
    rows = [
        Example(f"text {row}", tuple(compress(names, label)), f"line {row}")
        for row, label in enumerate(labels)
    ]
    scores = draw.uniform(-0.3, 1.2, labels.shape).astype(np.float32)
    by_place = {row.place: row for row in rows}
    for finding in check_dataset(Dataset(rows), HeldOut(names, rows, scores, scores)):
        for row in map(by_place.__getitem__, finding.places):
            assert finding.suggested not in row.intents
            assert finding.text in (None, row.text)
            assert finding.kind != "overlap" or len({*finding.intents} & {*row.intents}) == 1


def test_a_row_that_is_like_nothing_is_neither_a_wrong_label_nor_an_overlap():
    rows = examples_of({"a": "p|q|r|s|t", "b": "u|v|w|x|y"})
    scores = np.array([[0, 0.1]] * 5 + [[0.1, 0]] * 5, dtype=np.float32)
    assert check_dataset(Dataset(rows), HeldOut(["a", "b"], rows, scores, scores)) == []


@pytest.mark.parametrize(
    ("text", "twin"), [("добрый вечер", "Добрый вечер!"), ("good evening", "Good  Evening.")]
)
def test_a_conflict_is_a_warning_with_both_places(cli, tmp_path, text, twin):
    (tmp_path / "a.csv").write_text(f"text,intent\nhi,greet\n{text},greet\n", encoding="utf-8")
    (tmp_path / "b.yml").write_text(f"bye:\n- ciao\n- see you\n- {twin}\n", encoding="utf-8")
    checked = cli("check", "a.csv", "b.yml", "--encoder", "none").stdout
    trained = cli("train", "a.csv", "b.yml", "--encoder", "none").stderr
    expected = f'Warning: "{text}" is labelled "greet" (a.csv, line 3) and "bye" (b.yml, line 4).'
    assert expected in checked
    assert expected in trained


@pytest.mark.parametrize(
    ("kind", "level", "extra", "intents"),
    [
        ("duplicate", "note", [("Hello!", "greet")], ("greet",)),
        ("conflict", "warning", [("hello", "none")], ("greet",)),
        ("tiny_intent", "warning", [("bye", "leave")] * 9, ("leave",)),
        (
            "similar_names",
            "warning",
            [("parcel?", "Order Status")],
            ("order_status", "Order Status"),
        ),
        ("catch_all", "note", [("погода", "Другое")], ("Другое",)),
        (
            "imbalance",
            "warning",
            [*((f"hi {n}", "greet") for n in range(50)), ("bye", "leave")],
            ("greet", "leave"),
        ),
    ],
)
def test_a_fault_gives_one_finding_of_its_kind(kind, level, extra, intents):
    assert check_dataset(Dataset(examples_of(SHOP["en"])), None) == []
    found = of_kind(kind, examples_of(SHOP["en"], *extra))
    assert [(finding.level, finding.intents) for finding in found] == [(level, intents)]


def test_training_points_out_a_catch_all():
    lines = summarise(examples_of(SHOP["en"], ("погода", "другое")), None)
    assert [line for line in lines if line.startswith("Note:") and "другое=none" in line]


def test_the_summary_has_a_few_warnings_of_each_kind_and_counts_the_rest():
    extra = [*((f"word {n}", f"tiny{n}") for n in range(5)), ("hello", "greet")]
    *shown, rest = summarise(examples_of(SHOP["en"], *extra), None)
    assert [f'"tiny{n}" has only 1' in line for n, line in enumerate(shown)] == [True] * 3
    assert rest.endswith("tiny intent (2).")


def test_json_counts_rows_before_duplicates_merge_and_lists_the_gravest_first(cli, tmp_path):
    extra = ("hello", "greet"), ("", "leave"), ("rain?", "none"), ("a refund please", "greet")
    save(tmp_path / "f.csv", examples_of(SHOP["en"], *extra))
    report = json.loads(cli("check", "f.csv", "--encoder", "none", "--json").stdout)
    assert report["rows"] == 63
    assert report["intents"] == dict.fromkeys(SHOP["en"], 10) | {"greet": 12}
    kinds = [finding["kind"] for finding in report["findings"]]
    assert (kinds[:3], kinds[-1]) == (["reading", "empty_intent", "wrong_label"], "duplicate")
    wrong = report["findings"][2]
    assert (wrong["places"], wrong["suggested"]) == (["f.csv, line 65"], "refund")
    assert f"Warning: {wrong['message']}" in cli("train", "f.csv", "--encoder", "none").stderr


@pytest.mark.parametrize(
    ("phrases", "passes", "passes_strictly"),
    [
        ({"a": "x 1|x 2|x 3|x 4|x 5|x 5", "b": "yy 6|yy 7|yy 8|yy 9|yy 0"}, True, True),
        ({"greet": "hi", "leave": "bye"}, True, False),
        ({"greet": "hi|hey|hello|yo|morning"}, True, False),
        ({"none": "rain"}, False, False),
    ],
)
def test_errors_fail_and_warnings_fail_only_when_strict(
    cli, tmp_path, phrases, passes, passes_strictly
):
    save(tmp_path / "f.csv", examples_of(phrases))
    plain = cli("check", "f.csv", "--encoder", "none", ok=passes)
    strict = cli("check", "f.csv", "--encoder", "none", "--strict", ok=passes_strictly)
    assert plain.stdout == strict.stdout
    assert not (tmp_path / "models" / "default").exists()


def test_findings_print_on_a_terminal_that_lacks_their_letters(cli, tmp_path):
    save(tmp_path / "f.csv", examples_of({"привет": "hi\x1b[2J|hi 2J"}))
    printed = cli("check", "f.csv", env={"PYTHONIOENCODING": "ascii"}).stdout
    assert "is the only intent" in printed
    assert "\x1b" not in printed
