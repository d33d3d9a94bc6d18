"""Which words drove an answer, and which training phrases lie closest to the message."""

import math
from collections.abc import Sequence
from functools import cache

import numpy as np

from intentd.answer import IntentEvidence, Neighbour, WordEffect
from intentd.cascade import Cascade, Segment
from intentd.encoder import Encoder
from intentd.spelling import Speller
from intentd.text import canonical, locate_words, words_of

WORDS_SHOWN, EXAMPLES_SHOWN = 8, 5
# A longer text is taken apart in runs of words: each trial scores about all of it again.
MOST_TRIALS, FEWEST_TRIALS, TRIAL_WORDS = 48, 6, 4_000
SMALLEST_EFFECT = 0.005
SHORTLIST = 16
# A withdrawn request takes up to this many words out of the text that is scored.
SKIPPED_WORDS = 64

Span = tuple[int, int]


def typed_spans(text: str, words: Sequence[str], start: int, speller: Speller) -> list[Span | None]:
    """Where each of a segment's words stands in the message as it was typed."""
    located = [(speller.word(word), first, last) for word, first, last in locate_words(text)]
    spans: list[Span | None] = []
    for word in words:
        ahead = range(start, min(start + SKIPPED_WORDS, len(located)))
        found = next((at for at in ahead if located[at][0] == word), None)
        spans.append(None if found is None else located[found][1:])
        start = start if found is None else found + 1
    return spans


def evidence(
    text: str, sources: dict[int, Segment], names: Sequence[str], cascade: Cascade, speller: Speller
) -> list[IntentEvidence]:
    """For each intent, leave out each word of its source and score that with the same stage."""
    segments = {id(segment): segment for segment in sources.values()}

    @cache
    def trials(key: int) -> list[tuple[Span, list[float]]]:
        segment = segments[key]
        located = list(locate_words(segment.text))
        typed = typed_spans(text, [word for word, _, _ in located], segment.start, speller)
        placed = [(span, own[1:]) for span, own in zip(typed, located, strict=True) if span]
        if not placed:
            return []
        count = np.clip(TRIAL_WORDS // len(placed), FEWEST_TRIALS, MOST_TRIALS)
        size = -(-len(placed) // int(count))
        blocks = [placed[at : at + size] for at in range(0, len(placed), size)]
        without = [
            canonical(f"{segment.text[: block[0][1][0]]} {segment.text[block[-1][1][1] :]}")
            for block in blocks
        ]
        scores = cascade.scores(segment.stage, without, list(map(words_of, without)))
        spans = [(block[0][0][0], block[-1][0][1]) for block in blocks]
        return list(zip(spans, (segment.scores - scores).tolist(), strict=True))

    found = []
    for intent, segment in sources.items():
        effects = [
            WordEffect(text[start:end], start, end, round(weights[intent], 4))
            for (start, end), weights in trials(id(segment))
            if abs(weights[intent]) >= SMALLEST_EFFECT
        ]
        effects.sort(key=lambda effect: -abs(effect.weight))
        helping = [effect for effect in effects if effect.weight > 0]
        hurting = [effect for effect in effects if effect.weight < 0]
        found.append(IntentEvidence(names[intent], helping[:WORDS_SHOWN], hurting[:WORDS_SHOWN]))
    return found


def trigrams(text: str) -> set[str]:
    padded = f" {text} "
    return {padded[at : at + 3] for at in range(len(text))}


def neighbours(
    text: str, phrases: dict[str, list[str]], encoder: Encoder | None
) -> list[Neighbour]:
    """The phrases, given with their intents, that are nearest to a canonical text.

    Shared spelling draws up a shortlist, which the encoder ranks by meaning if there is one.
    """
    own = trigrams(text)

    def overlap(phrase: str) -> float:
        other = trigrams(canonical(phrase))
        return len(own & other) / math.sqrt(max(len(own) * len(other), 1))

    ranked = sorted(((overlap(phrase), phrase) for phrase in phrases), reverse=True)[:SHORTLIST]
    if encoder and ranked:
        shortlist = [phrase for _, phrase in ranked]
        vectors = encoder.embed([text, *map(canonical, shortlist)])
        ranked = sorted(
            zip((vectors[1:] @ vectors[0]).tolist(), shortlist, strict=True), reverse=True
        )
    return [
        Neighbour(phrase, phrases[phrase], round(similarity, 4))
        for similarity, phrase in ranked[:EXAMPLES_SHOWN]
    ]
