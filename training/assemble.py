"""What a model keeps from its examples besides its heads, laid out as `Model` reads it."""

from collections.abc import Sequence

import numpy as np

from intentd.arrays import State
from intentd.cascade import Cascade
from intentd.fingerprints import fingerprints
from intentd.text import words_of
from intentd.withdrawal import STEM_LETTERS, Withdrawals, prohibitions
from training.rows import Rows

# If the usual example has more words than this, the examples are documents.
DOCUMENT_WORDS = 40
LONGEST_WHOLE = 80
FORBIDDING_SHARE = 0.15
PHRASES_PER_INTENT, PHRASE_LENGTH = 1_000, 300
PROBES = 4


def model_state(rows: Rows, cascade: Cascade) -> State:
    lengths = [len(words) for words in rows.words[: len(rows.examples)]]
    documents = np.median(lengths) > DOCUMENT_WORDS
    longest_whole = max(LONGEST_WHOLE, 2 * int(np.quantile(lengths, 0.99)))
    probes = [text[:PHRASE_LENGTH] for text in spread(rows.texts[: len(rows.examples)], PROBES)]
    return {
        "cascade": cascade.state(),
        "withdrawals": learn_withdrawals(rows).state(),
        "longest_whole": None if documents else longest_whole,
        "phrases": [phrases_of(rows, column) for column in range(len(rows.intents))],
        "fingerprints": np.unique(fingerprints(rows.words[: len(rows.examples)])),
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


def phrases_of(rows: Rows, column: int) -> str:
    members = np.flatnonzero(rows.targets[: len(rows.examples), column])
    texts = spread([rows.examples[row].text for row in members], PHRASES_PER_INTENT)
    return "\n".join(" ".join(text[:PHRASE_LENGTH].split()) for text in texts)


def learn_withdrawals(rows: Rows) -> Withdrawals:
    stems = [{verb[:STEM_LETTERS] for _, verb in prohibitions(text)} for text in rows.texts]
    forbidding = rows.targets[[row for row, found in enumerate(stems) if found]].sum(axis=0)
    often = np.flatnonzero(forbidding > FORBIDDING_SHARE * rows.targets.sum(axis=0))
    return Withdrawals(frozenset().union(*stems), frozenset(often.tolist()))
