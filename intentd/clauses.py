"""Find the separate requests in a message, and combine their probabilities.

Runs of clauses are scored by the first stage alone. Only the few best go on, so a message costs
time in proportion to its length and at most `MOST_PARTS + 1` passes of the transformer.
"""

import math
import re
from collections.abc import Iterator, Sequence
from itertools import accumulate

import numpy as np

from intentd.arrays import Flags, Floats
from intentd.cascade import Segment
from intentd.text import WORD, spelled_words, trim

# Words that join two requests, where they mean nothing else in another common language.
CONJUNCTIONS = (
    "and|also|but|then|plus|и|а|но|также|потом|затем|плюс|і|та|але|також|"
    "und|aber|et|mais|puis|y|pero|och|og|oraz|ale|ve|ama"
)
BREAK = re.compile(
    rf"((?:[,;.!?] |[。、!?;]|,(?<![\d ],)(?!\d)| [-–—&] |(?<![^ ])(?:{CONJUNCTIONS}) )+)"
)
JOINERS = frozenset(CONJUNCTIONS.split("|"))
MARK = re.compile("[,;.!?。、–—&-]")
# Set off by commas, but never a request.
FILLERS = frozenset(["please", "pls", "well", "so", "пожалуйста", "ну", "слушай", "bitte"])
# In a message of over STORY_WORDS, a clause of over RUN_ON_WORDS is also read through windows.
STORY_WORDS, RUN_ON_WORDS = 60, 12
WINDOW_WORDS = (6, 12)
LONGEST_RUN, LONGEST_RUN_WORDS = 4, 30
# Past this many clauses, runs of two are enough to find a request.
MANY_CLAUSES = 12
# Past this many, neighbouring clauses are read as one.
MOST_CLAUSES = 1_000
MOST_PARTS = 8
# A second request leaves a trace on the whole. Without one, the message is not taken apart.
TRACE_WEIGHT, ONE_REQUEST = 4, 0.35
# Score for each doubling of a run's words. A request read in full leaves no fragments to misread.
LENGTH_BONUS = 0.1
# Of a message with more words, one that the first stage finds nothing in is still searched.
SHORT_MESSAGE_WORDS = 25
# The first stage's probability below which a part of a short message is not worth a second look.
PLAUSIBLE = 0.1
LIKELY = 0.5
# A lone part overrules the reading of the whole only at this probability.
CLEAR = 0.95
# A third request is rarer than a stray fragment, so it needs this probability.
THIRD = 0.85
# How many times the whole's score its two best parts must reach together, to be two requests.
SPLIT, SURE_SPLIT = 1.5, 1.6
# Each part is one more chance of a false match. A part of a long message loses this much score
# for each doubling of the message's length.
TOLL = 0.05


Clause = tuple[int, int, int, int]
"""start, end, before, after: `text[start:end]`, which is `words[before:after]`."""


def runs_of(whole: Segment) -> list[Segment]:
    """Every few clauses in a row, short of the whole message."""
    text, words = whole.text, whole.words
    lead = whole.top_score - TRACE_WEIGHT * whole.second_score
    if len(words) <= STORY_WORDS and lead > ONE_REQUEST:
        return []
    if len(words) <= SHORT_MESSAGE_WORDS and JOINERS.isdisjoint(words) and not MARK.search(text):
        return []  # As most messages do, without the cost of the full pattern.
    clauses = clauses_of(text)
    longest = min(LONGEST_RUN if len(clauses) <= MANY_CLAUSES else 2, len(clauses) - 1)
    run_on = RUN_ON_WORDS if len(words) > STORY_WORDS else SHORT_MESSAGE_WORDS
    spans: list[Clause] = []
    for at, (start, stop, before, following) in enumerate(clauses):
        for _, end, _, after in clauses[at : at + longest]:
            if after - before <= LONGEST_RUN_WORDS:
                spans.append((start, end, before, after))
        if following - before > run_on:
            spans += windows(text, start, stop, before)
    return [
        Segment(run, words[before:after], before)
        for start, end, before, after in spans
        if (run := trim(text[start:end])) not in FILLERS
    ]


def clauses_of(text: str) -> list[Clause]:
    pieces = BREAK.split(text)  # A clause, a break, a clause, and so on.
    places = [0, *accumulate(map(len, pieces))]
    counts = [0, *accumulate(map(len, map(spelled_words, pieces)))]
    step = 2 * (len(pieces) // 2 // MOST_CLAUSES + 1)
    return [
        (places[first], places[last], counts[first], counts[last])
        for first in range(0, len(pieces), step)
        if counts[first] < counts[last := min(first + step - 1, len(pieces))]
    ]


def windows(text: str, start: int, end: int, before: int) -> Iterator[Clause]:
    """Overlapping stretches of a run-on clause, which follows `before` words."""
    spans = [found.span() for found in WORD.finditer(text, start, end)]
    for size in WINDOW_WORDS:
        last = len(spans) - size
        for first in [*range(0, last, size // 2), last] if last > 0 else []:
            yield spans[first][0], spans[first + size - 1][1], before + first, before + first + size


def choose_parts(runs: Sequence[Segment], whole: Segment | None) -> list[Segment]:
    """The best runs that do not overlap and differ in intent, by the first stage's scores."""
    parts: dict[int, Segment] = {}
    # In a story, the words around a request only dilute it.
    bonus = LENGTH_BONUS if whole and len(whole.words) <= STORY_WORDS else 0
    if whole is not None:
        runs = [run for run in runs if run.top_probability >= PLAUSIBLE]
    for run in sorted(runs, key=lambda run: -run.top_score - bonus * math.log2(len(run.words))):
        intent, end = run.intent, run.start + len(run.words)
        if len(parts) == MOST_PARTS:
            break
        if intent not in parts and all(
            end <= part.start or part.start + len(part.words) <= run.start
            for part in parts.values()
        ):
            parts[intent] = run
    chosen = list(parts.values())
    if whole is None or holds_several(whole, chosen, SURE_SPLIT if whole.settled else SPLIT):
        return chosen
    # The best part can still stand in for a whole that matches nothing.
    unmatched = whole.top_probability < LIKELY
    return [part for part in chosen[:1] if unmatched and part.top_probability >= LIKELY]


def confirmed_parts(parts: list[Segment], whole: Segment) -> list[Segment]:
    """The chosen parts once the encoder has read them: all of them, or only the best."""
    if holds_several(whole, parts, SPLIT):
        return parts
    return [max(parts, key=lambda part: part.top_score)]


def holds_several(whole: Segment, parts: Sequence[Segment], ratio: float) -> bool:
    """Two requests blur each other, so apart they score well above their whole.

    One request with some context scores best whole.
    """
    best = sorted(part.top_score for part in parts)[-2:]
    return len(best) == 2 and sum(best) >= ratio * whole.top_score


def toll(part: Segment, word_count: int, replies: Flags) -> Floats | None:
    """What a part loses from each intent's score. `replies` marks intents such as yes and no."""
    if word_count <= SHORT_MESSAGE_WORDS:
        return None
    # A reply opens or closes a message. In the middle, "not at all" is part of a story.
    inside = part.start > 0 and part.start + len(part.words) < word_count
    losses: Floats = TOLL * np.log2(word_count / SHORT_MESSAGE_WORDS) + (replies & inside)
    return losses


def combine(
    whole: Floats | None, parts: Sequence[Floats], sizes: Sequence[int], threshold: float
) -> Floats:
    """A message's probabilities from its own and its parts', which have `sizes` words."""
    winner = None if whole is None else int(whole.argmax())
    readings = [
        (part.item(intent := int(part.argmax())), intent, sizes[row], row)
        for row, part in enumerate(parts)
    ]
    kept: list[Floats] = []
    found: dict[int, int] = {}
    for probability, intent, size, row in sorted(readings, reverse=True):
        if len(kept) < 2 or probability >= THIRD or winner in (None, intent):
            kept.append(parts[row])
            if probability >= threshold:
                found.setdefault(intent, size)
    if whole is not None and len(found) < 2 and whole[winner] >= threshold:
        return whole
    merged: Floats = np.maximum.reduce(kept)
    leader = max(found, key=found.__getitem__, default=None)
    if whole is not None and winner is not None:
        weakest = min((merged[intent] for intent in found), default=0)
        if len(found) < 2 and weakest < CLEAR:
            return whole
        if winner in found:
            leader = winner
            merged[winner] = max(merged[winner], whole[winner])
        elif weakest < whole[winner]:
            return whole  # The parts are fragments of one request.
    if leader is not None:
        # A clear "hello" must not outrank the request that follows it.
        top = merged[leader]
        np.minimum(merged, max(round(top - 1e-5, 6), threshold), out=merged)
        merged[leader] = top
    return merged
