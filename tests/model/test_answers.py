"""Options, explanations, the cascade, and data of other shapes."""

import random
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import intentd
from intentd import DamagedModelError, Model, OptionError, Options
from intentd.clauses import MOST_PARTS
from intentd.metadata import TrainingOptions
from intentd.spelling import Speller
from intentd.text import canonical, words_of
from tests.conftest import SHOP_CSV, bot_examples
from training.examples import Example
from training.pipeline import train

from .conftest import LANGUAGES, examples_of

EXPLAIN = Options(explain=True)
PIECES = ["cancel", "my", "order", "and", "don't", "refund", "не", "ё", "👍🏽", "ﬁ", "½", "İ", "12"]
MESSAGES = st.lists(
    st.sampled_from(PIECES) | st.sampled_from([" ", " ", ", ", ". ", "\n"]) | st.text(max_size=3),
    max_size=90,
).map("".join)


@pytest.fixture(scope="module")
def shop(shop_store):
    return intentd.load(shop_store.root)


@pytest.fixture(scope="module")
def lexical(lexical_store):
    return intentd.load(lexical_store.root)


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(MESSAGES)
def test_any_text_gets_a_consistent_answer(lexical, text):
    answer = lexical.classify(text, EXPLAIN)
    values = list(answer.probabilities.values())
    assert sorted(answer.probabilities) == lexical.metadata.intents
    assert values == sorted(values, reverse=True)
    assert 0 <= values[-1] <= values[0] == answer.confidence <= 1
    threshold = lexical.metadata.threshold
    assert answer.intents == [name for name, p in answer.probabilities.items() if p >= threshold]
    assert answer.intent == next(iter(answer.intents), None)
    for evidence in answer.explanation.intents:
        for effect in evidence.words_for + evidence.words_against:
            assert effect.word == text[effect.start : effect.end] != ""


def test_top_k_and_threshold_change_what_is_listed_and_no_probability(shop):
    text = "cancel my order and give me my money back"
    plain = shop.classify(text)
    cut = shop.classify(text, Options(top_k=1))
    assert list(cut.probabilities.items()) == list(plain.probabilities.items())[:1]
    assert sorted(cut.intents) == ["cancel_order", "refund"]
    fourth = list(plain.probabilities.values())[3]
    lenient = shop.classify(text, Options(threshold=fourth))
    assert lenient.probabilities == plain.probabilities
    assert lenient.intents == list(plain.probabilities)[:4]


@pytest.mark.parametrize(
    "options",
    [
        {"top_k": 0},
        {"threshold": 0},
        {"threshold": 1.5},
        {"threshold": float("nan")},
        {"allowed_intents": []},
    ],
)
def test_an_impossible_option_is_named(lexical, options):
    with pytest.raises(OptionError, match=next(iter(options))):
        lexical.classify("hello", Options(**options))


def test_a_greeting_does_not_outrank_the_request_after_it(shop):
    assert shop.classify("Hello! I was wondering when my parcel gets here").intent == "order_status"


def test_a_word_weighs_what_the_answering_stage_loses_without_it(shop):
    text = "Could you  SCRAP the purchase I made"
    explanation = shop.classify(text, EXPLAIN).explanation
    leading = explanation.intents[0]
    strongest = leading.words_for[0]
    assert (leading.intent, strongest.word, strongest.start) == ("cancel_order", "SCRAP", 11)
    both = [canonical(text), canonical(text.replace("SCRAP", ""))]
    scores = shop.cascade.scores(explanation.used_encoder, both, list(map(words_of, both)))
    column = shop.metadata.intents.index("cancel_order")
    assert strongest.weight == pytest.approx(scores[0, column] - scores[1, column], abs=1e-3)


def test_each_request_is_explained_by_its_own_clause_as_typed(shop):
    text = "Cancle my order, and my money back"
    evidence = {one.intent: one for one in shop.classify(text, EXPLAIN).explanation.intents}
    assert evidence["cancel_order"].words_for[0].word == "Cancle"
    assert all(effect.start > text.index(",") for effect in evidence["refund"].words_for)
    assert evidence["refund"].words_for


def test_nearest_examples_come_only_when_allowed(shop):
    nearest = shop.classify("Where is my order?", EXPLAIN).explanation.examples[0]
    assert (nearest.text, nearest.intents) == ("where is my order", ["order_status"])
    hidden = shop.classify("where is my order", Options(explain=True, show_examples=False))
    assert hidden.explanation.examples is None


def test_the_transformer_runs_only_when_the_first_stage_is_unsure(shop, monkeypatch):
    encoder, encoded = shop.cascade.encoder, []
    embed = encoder.embed
    monkeypatch.setattr(encoder, "embed", lambda texts: encoded.extend(texts) or embed(texts))
    shop.classify_many(["cancel my order", "has the courier set off"])
    assert encoded == ["has the courier set off"]
    encoded.clear()
    shop.classify(", ".join(example.text for example in bot_examples(SHOP_CSV)))
    assert len(encoded) <= MOST_PARTS


def test_a_model_that_scores_its_probes_differently_is_refused(lexical):
    state = lexical.state()
    probes = state["probes"] | {"scores": [state["probes"]["scores"][0] + 0.2]}
    with pytest.raises(DamagedModelError, match="differently"):
        Model(lexical.metadata, state | {"probes": probes}, None).probe()


def test_combined_examples_give_both_intents_and_none_rows_are_rejected(encoders):
    both = {"cancel_order+refund": ["undo the purchase with my cash returned"]}
    nearby = {
        "none": ["cancel my gym membership", "cancel my dentist appointment", "cancel the meeting"]
    }
    examples = bot_examples(SHOP_CSV) + examples_of(both | nearby)
    model = train(examples, TrainingOptions(), encoders).model
    assert sorted(model.classify(*both["cancel_order+refund"]).intents) == [
        "cancel_order",
        "refund",
    ]
    assert model.classify("please cancel my gym appointment").intents == []
    assert model.classify("please cancel my order").intents == ["cancel_order"]


def test_multi_label_data_gives_a_combination_that_it_never_saw(encoders):
    actions = {
        "block": ["block", "freeze"],
        "open": ["open", "set up"],
        "view": ["show", "display"],
    }
    things = {
        "card": ["card", "debit card"],
        "account": ["account"],
        "loan": ["loan", "credit line"],
    }
    examples = [
        Example(frame.format(verb, noun), (action, thing))
        for action, verbs in actions.items()
        for thing, nouns in things.items()
        for verb in verbs
        for noun in nouns
        for frame in ("{} my {}", "please {} the {}", "can you {} a {} for me")
        if (action, thing) != ("block", "account")
    ]
    model = train(examples, TrainingOptions(), encoders).model
    assert sorted(model.classify("please freeze my account").intents) == ["account", "block"]


def test_a_model_of_documents_reads_a_text_whole(tmp_path):
    draw = random.Random(0)
    story = re.findall(r"\w+,?", LANGUAGES["en"]["story"])
    moods = {"good": ["superb", "moving", "witty"], "bad": ["dull", "clumsy", "tedious"]}

    def review(mood):
        return " ".join(draw.choices(story, k=50) + draw.choices(moods[mood], k=8))

    examples = [Example(review(mood), (mood,)) for mood in moods for _ in range(40)]
    model = train(examples, TrainingOptions(encoder="none"), tmp_path).model
    (scored,) = model.score([review("good") * 3])
    assert (len(scored.segments), model.answer(scored, Options()).intents) == (1, ["good"])


def test_a_prohibition_that_examples_teach_keeps_its_intent(encoders):
    taught = ["don't email me", "do not send me offers", "unsubscribe", "stop the newsletter"]
    examples = bot_examples(SHOP_CSV) + examples_of({"unsubscribe": taught})
    model = train(examples, TrainingOptions(), encoders).model
    assert model.classify("please don't send me the newsletter").intent == "unsubscribe"
    assert "cancel_order" not in model.classify("don't cancel my order").intents


@pytest.mark.parametrize(
    ("typed", "read"),
    [
        ("cancle", "cancel"),
        ("cncel", "cancel"),
        ("canccel", "cancel"),
        ("cansel", "cancel"),
        ("cansle", "cansle"),
        ("border", "border"),
        ("wasnt", "wasnt"),
        ("48214", "48214"),
    ],
)
def test_only_one_slip_after_the_first_letter_is_mended(typed, read):
    assert Speller(["cancel", "order", "wasnot", "48213"], None).word(typed) == read


def test_a_word_that_the_encoder_knows_is_not_a_typo(shop):
    speller = Speller(["cancel"], shop.cascade.encoder)
    assert (speller.word("cancer"), speller.word("cancle")) == ("cancer", "cancel")


def test_one_document_among_short_examples_is_recognised(tmp_path):
    document = LANGUAGES["en"]["story"] * 3
    examples = [*bot_examples(SHOP_CSV), Example(document, ("memoir",))]
    model = train(examples, TrainingOptions(encoder="none"), tmp_path).model
    assert model.classify(document).intent == "memoir"


@pytest.mark.parametrize(
    ("text", "intents"),
    [
        ("ok don't cancel my order", []),
        ("wait - don't ever cancel my order", []),
        ("I don't want a refund", []),
        ("hi, don't cancel my order", ["greet"]),
        ("don't cancel order 123, cancel order 456", ["cancel_order"]),
        ("don't refund me to the card, refund me in cash", ["refund"]),
        ("I don't see my refund", ["refund"]),
        ("my cards don't work at checkout", ["payment_problem"]),
    ],
)
def test_only_what_is_forbidden_is_withdrawn(shop, text, intents):
    assert [name for name in shop.classify(text).intents if name != "deny"] == intents


def test_a_withdrawn_intent_keeps_a_chance_below_the_threshold(shop):
    answer = shop.classify("don't cancel my order")
    assert answer.probabilities["cancel_order"] == pytest.approx(0.7 * shop.metadata.threshold)
    assert "cancel_order" not in answer.intents


def test_a_forbidden_general_verb_withdraws_its_request(office_store):
    office = intentd.load(office_store.root)
    assert office.classify("не оформляйте мне отпуск").intents == []
    assert office.classify("не оформляйте справку, оформите отпуск").intents == ["vacation"]


def test_a_smiley_is_not_the_minus_in_it(shop):
    answers = shop.classify_many(["-", ":-)", "-_-"])
    assert [answer.intent for answer in answers] == ["deny", None, None]


def test_a_skimmed_text_ends_as_one_read_in_one_go(shop):
    texts = [f"{one.text}, if the courier allows" for one in bot_examples(SHOP_CSV)[::9]]
    resumed = shop.score([*shop.skim(texts[:9]), *texts[9:]])
    for scored, answer in zip(resumed, shop.classify_many(texts), strict=True):
        found = shop.answer(scored, Options()).probabilities
        assert found == pytest.approx(answer.probabilities, abs=1e-4)
