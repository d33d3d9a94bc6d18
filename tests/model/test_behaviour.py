"""What bot builders expect of default settings, on each bot in `bots/`."""

import random
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, islice, product

import pytest

from intentd import Options, UnknownIntentError
from training.checks import summarise

from .conftest import examples_of


def intents_given(model, texts):
    return {text: model.classify(text).intent for text in texts}


def assert_alike(answers, others):
    for one, other in zip(answers, others, strict=True):
        assert one.probabilities == pytest.approx(other.probabilities, abs=1e-4)


def varied_texts(bot):
    trials = bot.trials
    kinds = ("gibberish", "off_topic", "typos", "inflection", "two_requests", "withdrawn")
    return [text for kind in kinds for text in trials[kind]] + ["", bot.language["story"]]


def story(bot, words):
    return " ".join(islice(cycle(bot.language["story"].split()), words))


@pytest.mark.parametrize("kind", ["gibberish", "off_topic"])
def test_nonsense_has_no_intent(bot, kind):
    assert intents_given(bot.model, bot.trials[kind]) == dict.fromkeys(bot.trials[kind])


def test_random_letters_seldom_get_an_intent(bot):
    draw = random.Random(1)
    letters = sorted(set(filter(str.isalpha, bot.language["story"].lower())))
    texts = ["".join(draw.choices(letters, k=size)) for size in range(3, 9) for _ in range(25)]
    assert sum(answer.intent is not None for answer in bot.model.classify_many(texts)) <= 4


def test_own_examples_get_their_own_intent(bot):
    expected = {text: intent for intent, texts in bot.examples.items() for text in texts}
    assert intents_given(bot.model, expected) == expected


def test_retraining_on_shuffled_rows_gives_the_same_probabilities(bot):
    draw = random.Random(0)
    names = draw.sample(list(bot.examples), len(bot.examples))
    shuffled = {name: draw.sample(bot.examples[name], len(bot.examples[name])) for name in names}
    texts = varied_texts(bot)
    assert_alike(bot.train(shuffled).classify_many(texts), bot.model.classify_many(texts))


def test_an_answer_does_not_depend_on_batch_mates_or_load(bot):
    texts = varied_texts(bot)
    alone = [bot.model.classify(text) for text in texts]
    with ThreadPoolExecutor(3) as pool:
        for batch in pool.map(bot.model.classify_many, [texts * 2] * 3):
            assert_alike(batch, alone * 2)


def test_an_intent_with_one_example_is_recognised_with_a_warning(bot):
    text = bot.language["thanks"][2]
    assert bot.extended(thanks=[text]).classify(text).intent == "thanks"
    warnings = summarise(examples_of(bot.examples | {"thanks": [text]}), None)
    assert any("thanks" in line for line in warnings)


@pytest.mark.parametrize(("intents", "each"), [(1, 1), (1, 10), (2, 1), (2, 3), (2, 10)])
def test_a_file_of_one_or_two_intents_works(bot, intents, each):
    kept = {name: bot.examples[name][:each] for name in list(bot.examples)[1 : 1 + intents]}
    model = bot.train(kept)
    expected = {text: name for name, texts in kept.items() for text in texts}
    expected |= dict.fromkeys(bot.trials["gibberish"] + bot.trials["off_topic"][2:])
    assert intents_given(model, expected) == expected


def test_forty_unrelated_intents_leave_accepted_texts_accepted(bot):
    frames = bot.language["topic_frames"]
    topics = {
        f"topic_{number}": [frame.format(topic) for frame in frames]
        for number, topic in enumerate(bot.language["topics"])
    }
    expected = bot.trials["typos"] | bot.trials["inflection"] | dict([bot.trials["request"]])
    assert intents_given(bot.extended(**topics), expected) == expected


def test_three_examples_hold_their_own_against_five_hundred(bot):
    trial = bot.trials["outnumbered"]
    combinations = product(trial["frames"], trial["things"], range(20))
    common = [
        frame.format(f"{thing} {1000 + 37 * n}" if n else thing) for frame, thing, n in combinations
    ]
    assert len(set(common)) == 500
    uneven = {trial["common"]: common, trial["rare"]: bot.examples[trial["rare"]][:3]}
    assert bot.train(bot.examples | uneven).classify(trial["text"]).intent == trial["rare"]


@pytest.mark.parametrize("kind", ["typos", "inflection", "withdrawn"])
def test_the_meant_intent_comes_first(bot, kind):
    assert intents_given(bot.model, bot.trials[kind]) == bot.trials[kind]


def test_a_withdrawn_request_is_not_among_the_intents(bot):
    for text in bot.trials["withdrawn"]:
        assert bot.trials["request"][1] not in bot.model.classify(text).intents


def test_case_spacing_punctuation_and_unicode_form_change_nothing(bot):
    answers = bot.model.classify_many(bot.trials["spellings"])
    assert answers[0].intent is not None
    assert_alike(answers, answers[:1] * len(answers))


def test_no_thanks_is_a_refusal(bot):
    model = bot.extended(thanks=bot.language["thanks"])
    assert model.classify(bot.language["no_thanks"]).intent == "deny"


def test_emoji_and_symbols_are_words(bot):
    model = bot.extended(affirm=["👍", "+"], deny=["👎", "-"])
    expected = {"👍🏽": "affirm", "👎": "deny", "+": "affirm", "-": "deny"}
    assert intents_given(model, expected) == expected


def test_an_unseen_number_is_like_the_seen_ones(bot):
    model = bot.extended(give_order_id=bot.language["numbers"])
    assert model.classify("90457").intent == "give_order_id"


def test_two_requests_get_both_intents(bot):
    expected = bot.trials["two_requests"]
    assert {text: sorted(bot.model.classify(text).intents) for text in expected} == expected


@pytest.mark.parametrize("punctuated", [True, False])
def test_a_request_after_a_long_preamble_is_found(bot, punctuated):
    request, intent = bot.trials["request"]
    text = f"{story(bot, 300)}. {request}"
    if not punctuated:
        text = text.replace(",", "").replace(".", "")
    assert bot.model.classify(text).intents == [intent]


def test_a_long_text_about_something_else_has_no_intent(bot):
    assert bot.model.classify(story(bot, 500)).intents == []


def test_allowed_intents_are_the_only_ones_considered(bot):
    options = Options(allowed_intents=["affirm", "deny"])
    answer = bot.model.classify(bot.examples["deny"][0], options)
    assert (answer.intent, set(answer.probabilities)) == ("deny", {"affirm", "deny"})
    assert bot.model.classify(bot.trials["request"][0], options).intents == []
    with pytest.raises(UnknownIntentError, match="maybe"):
        bot.model.classify("yes", Options(allowed_intents=["affirm", "maybe"]))


def test_odd_texts_have_no_intent_and_keep_their_places(bot):
    odd = ["", "   ", "\n\n", "\0", "\ud800", "\u200b"]
    request, intent = bot.trials["request"]
    answers = bot.model.classify_many([*odd, f"\n{request}\0\ud800"], Options(explain=True))
    assert [answer.intent for answer in answers] == [None] * len(odd) + [intent]
