"""Each intent's strongest words, asked of the model itself, so that any algorithm has them."""

from collections import Counter

import numpy as np

from intentd.model import Model
from intentd.text import canonical, words_of

CANDIDATES, SHOWN = 40, 8
SCORED_AT_ONCE = 1_000
# A word is left out if it has less than this share of the strongest word's strength.
WEAKEST = 0.1


def strongest_words(model: Model) -> dict[str, list[str]]:
    """Words of an intent's examples that raise its score when alone, weighted by their use."""
    common = [
        Counter(
            word for line in lines.split("\n") for word in dict.fromkeys(words_of(canonical(line)))
        ).most_common(CANDIDATES)
        for lines in model.examples
    ]
    words = sorted({word for counts in common for word, _ in counts})
    batches = (words[at : at + SCORED_AT_ONCE] for at in range(0, len(words), SCORED_AT_ONCE))
    scores = np.vstack([model.cascade.scores(0, one, [[word] for word in one]) for one in batches])
    # An intent's usual score is its bias, and says nothing of any word.
    raised = dict(zip(words, scores - np.quantile(scores, 0.25, axis=0), strict=True))
    strongest = {}
    for column, (intent, counts) in enumerate(zip(model.metadata.intents, common, strict=True)):
        strengths = {word: raised[word][column] * count**0.5 for word, count in counts}
        floor = WEAKEST * max([0, *strengths.values()])
        ranked = sorted(strengths, key=lambda word: -strengths[word])
        strongest[intent] = [word for word in ranked[:SHOWN] if strengths[word] > floor]
    return strongest
