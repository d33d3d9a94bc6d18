"""Turn a head's scores into probabilities."""

from dataclasses import dataclass

import numpy as np

from intentd.arrays import Floats

# Added to every score, so that scores near zero count as alike.
FLOOR = 0.05
# Probabilities have six decimals.
GRAIN = 1e6


@dataclass(frozen=True, slots=True)
class Calibration:
    """An intent's probability is its share of the evidence, unless its score is too low to trust.

    The share is `w / (w + rivalry * the others' w + the w of doubt)`, where a score's `w` is
    `(score + FLOOR) ** sharpness`. Intents share one whole when each example has one of them
    (rivalry 1), and are independent when examples combine them freely (rivalry 0). A power
    calibrates better than a softmax, since unfamiliar wording scales all scores down together.
    """

    sharpness: float
    rivalry: float
    doubt: float
    """The score of "none of these"."""
    rival_ceiling: float
    """A rival counts for no more than this score, so that two clear intents can both be likely."""
    limit_scores: Floats
    limits: Floats
    """The highest probability at each of `limit_scores`, with straight lines between them."""

    def shares(self, scores: Floats) -> Floats:
        """[texts, intents]"""
        weights = (np.maximum(scores, 0, dtype=np.float64) + FLOOR) ** self.sharpness
        rivals = np.minimum(weights, (self.rival_ceiling + FLOOR) ** self.sharpness) * self.rivalry
        against = np.add.reduce(rivals, axis=1, keepdims=True) - rivals
        shares: Floats = weights / (weights + against + (self.doubt + FLOOR) ** self.sharpness)
        return shares

    def probabilities(self, scores: Floats) -> Floats:
        limits = np.interp(scores, self.limit_scores, self.limits)
        probabilities: Floats = np.rint(np.minimum(self.shares(scores), limits) * GRAIN) / GRAIN
        return probabilities


def sureness(probabilities: Floats) -> Floats:
    """For each text, the chance behind its least certain yes or no. Never above the highest."""
    undecided = np.maximum.reduce(np.minimum(probabilities, 1 - probabilities), axis=1)
    sure: Floats = np.minimum(1 - undecided, np.maximum.reduce(probabilities, axis=1))
    return sure
