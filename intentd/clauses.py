"""Find the separate requests in a message, and combine their probabilities.

Runs of clauses are scored by the first stage alone. Only the few best go on, so a message costs
time in proportion to its length and at most `MOST_PARTS + 1` passes of the transformer.
"""

import re
from collections.abc import Sequence

import numpy as np

from intentd.arrays import Floats
from intentd.cascade import Segment
from intentd.text import spelled_words, trim

# Words that join two requests, where they mean nothing else in another common language.
CONJUNCTIONS = (
    "and|also|but|then|plus|и|а|но|также|потом|затем|плюс|і|та|але|також|"
    "und|aber|et|mais|puis|y|pero|och|og|oraz|ale|ve|ama"
)
BREAK = re.compile(
    rf"(?:[,;.!?] |[。、!?;]|(?<![\d ]),(?!\d)| [-–—&] |(?<![^ ])(?:{CONJUNCTIONS}) )+"
)
# Text with no punctuation is cut into pieces of this many words once it is four pieces long.
PIECE_WORDS = 6
LONGEST_RUN, LONGEST_RUN_WORDS = 4, 30
# Past this many clauses, runs of two are enough to find a request.
MANY_CLAUSES = 12
MOST_PARTS = 8
# Of a message with more words, one that the first stage finds nothing in is still searched.
SHORT_MESSAGE_WORDS = 25
# The first stage's probability below which a part of a short message is not worth a second look.
PLAUSIBLE = 0.1
# Each part is one more chance of a false match. A part of a long message loses this much score
# for each doubling of the message's length.
TOLL = 0.05


def clause_edges(text: str) -> list[tuple[int, int, int]]:
    """Where each clause of a canonical text starts and ends, and how many words it has."""
    edges, start = [], 0
    for end, following in [*(found.span() for found in BREAK.finditer(text)), (len(text), 0)]:
        pieces = text[start:end].split(" ")
        size = PIECE_WORDS if len(pieces) >= 4 * PIECE_WORDS else len(pieces)
        for first in range(0, len(pieces), size):
            piece = " ".join(pieces[first : first + size])
            if count := len(spelled_words(piece)):
                edges.append((start, start + len(piece), count))
            start += len(piece) + 1
        start = following
    return edges


def runs_of(text: str, word_count: int) -> list[Segment]:
    """Every few clauses in a row, short of the whole text."""
    if word_count < 4 * PIECE_WORDS and not BREAK.search(text):
        return []
    edges = clause_edges(text)
    longest = min(LONGEST_RUN if len(edges) <= MANY_CLAUSES else 2, len(edges) - 1)
    runs, before, counted_to = [], 0, 0
    for first, (start, _, _) in enumerate(edges):
        before += len(spelled_words(text[counted_to:start]))
        counted_to, size = start, 0
        for _, end, count in edges[first : first + longest]:
            if size and size + count > LONGEST_RUN_WORDS:
                break
            size += count
            run = trim(text[start:end])
            runs.append(Segment(run, spelled_words(run), before))
    return runs


def choose_parts(runs: Sequence[Segment], whole: Segment | None, word_count: int) -> list[Segment]:
    """The best runs that do not overlap and differ in intent, by the first stage's scores."""
    short = whole is not None and word_count <= SHORT_MESSAGE_WORDS
    parts: dict[int, Segment] = {}
    for run in sorted(runs, key=lambda run: -run.scores.max()):
        intent, end = int(run.scores.argmax()), run.start + len(run.words)
        if len(parts) == MOST_PARTS:
            break
        if (intent in parts) or (short and run.probabilities[intent] < PLAUSIBLE):
            continue
        if all(
            end <= part.start or part.start + len(part.words) <= run.start
            for part in parts.values()
        ):
            parts[intent] = run
    chosen = list(parts.values())
    # A lone part can only stand in for a whole that matches nothing.
    if (
        whole is not None
        and len(chosen) == 1
        and (whole.settled or (short and not chosen[0].settled))
    ):
        return []
    return chosen


def toll(word_count: int) -> float:
    return TOLL * float(np.log2(max(word_count / SHORT_MESSAGE_WORDS, 1)))


def combine(whole: Floats | None, parts: Floats, sizes: Sequence[int], threshold: float) -> Floats:
    """A message's probabilities from its own and its [parts, intents], which have `sizes` words."""
    merged: Floats = parts.max(axis=0)
    tops = parts.argmax(axis=1).tolist()
    found = {
        intent: size
        for size, intent, row in sorted(zip(sizes, tops, range(len(tops)), strict=True))
        if parts[row, intent] >= threshold
    }
    leader = max(found, key=found.__getitem__, default=None)
    if whole is not None:
        winner = int(whole.argmax())
        if not found or (len(found) == 1 and whole[winner] >= threshold):
            return whole
        if winner in found:
            leader = winner
            merged[winner] = max(merged[winner], whole[winner])
        elif whole[winner] > min(merged[intent] for intent in found):
            return whole  # The parts are fragments of one request.
    if leader is not None:
        # A clear "hello" must not outrank the request that follows it.
        top = merged[leader]
        np.minimum(merged, max(top - 1e-5, threshold), out=merged)
        merged[leader] = top
    return merged
