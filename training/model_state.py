"""What a model keeps from its examples besides its heads, laid out as `Model` reads it."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain

import numpy as np

from intentd.arrays import Ints, State
from intentd.cascade import Cascade
from intentd.fingerprints import fingerprints
from intentd.text import words_of
from intentd.withdrawal import STEM_LETTERS, Withdrawals, prohibitions
from training.rows import Rows

# If the usual example has more words than this, the examples are documents.
DOCUMENT_WORDS = 40
LONGEST_WHOLE = 80
# An intent whose usual example is this short is a reply, such as yes, no or thanks.
REPLY_WORDS = 2
FORBIDDING_SHARE = 0.15
PHRASES_PER_INTENT, PHRASE_LENGTH = 1_000, 300
PROBES = 4


def model_state(rows: Rows, cascade: Cascade) -> State:
    lengths = np.array([len(words) for words in rows.own_words])
    members = list(map(np.flatnonzero, rows.own_targets.T))
    counts = Counter(chain.from_iterable(rows.own_words))
    documents = np.median(lengths) > DOCUMENT_WORDS
    longest_whole = max(LONGEST_WHOLE, 2 * int(lengths.max()))
    probes = [text[:PHRASE_LENGTH] for text in spread(rows.own_texts, PROBES)]
    # A document is read whole, so nothing in it is taken back.
    withdrawals = Withdrawals(frozenset(), frozenset()) if documents else learn_withdrawals(rows)
    return {
        "cascade": cascade.state(),
        "withdrawals": withdrawals.state(),
        "vocabulary": "" if documents else " ".join(word for word, _ in counts.most_common()),
        "longest_whole": None if documents else longest_whole,
        "replies": np.array([np.median(lengths[own]) <= REPLY_WORDS for own in members]),
        "phrases": [phrases_of(rows, own) for own in members],
        "fingerprints": np.unique(fingerprints(rows.own_words)),
        "probes": {
            "texts": probes,
            "scores": [
                cascade.scores(stage, probes, list(map(words_of, probes)))
                for stage in range(len(cascade.stages))
            ],
        },
    }


def spread(texts: Sequence[str], most: int) -> Sequence[str]:
    return texts[:: max(1, -(-len(texts) // most))]


def phrases_of(rows: Rows, members: Ints) -> str:
    texts = spread([rows.examples[row].text for row in members], PHRASES_PER_INTENT)
    return "\n".join(" ".join(text[:PHRASE_LENGTH].split()) for text in texts)


def learn_withdrawals(rows: Rows) -> Withdrawals:
    stems = [{verb[:STEM_LETTERS] for _, verb in prohibitions(text)} for text in rows.texts]
    forbidding = rows.targets[[row for row, found in enumerate(stems) if found]].sum(axis=0)
    often = np.flatnonzero(forbidding > FORBIDDING_SHARE * rows.targets.sum(axis=0))
    return Withdrawals(frozenset().union(*stems), frozenset(often.tolist()))
