"""From held-out scores: each stage's probabilities, the threshold, and the cascade's gate.

Every estimate leans on a prior, so that three examples give sound numbers and thousands give
their own. docs/probabilities.md gives the reasoning.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import optimize

from intentd.arrays import Flags, Floats
from intentd.calibration import Calibration, sureness
from training.metrics import is_multi_label, top_is_right

# The mean and spread of the priors on log(sharpness) and on doubt.
SHARPNESS_PRIOR = (1.4, 0.3)
DOUBT_PRIOR = (0.08, 0.1)
COMBINED_CEILING = 0.55
NO_CEILING = 10.0
# Three numbers need no more rows than hold this many scores, or than FITTED_ROWS.
FITTED_SCORES, FITTED_ROWS = 150_000, 1_500
# This many `none` rows have as much say in the cut as the rule that needs none.
NONE_ROWS_PRIOR = 30
SECOND_INTENT_SHARE = 0.005
DISAGREEMENT_SHARE = 0.01
LOWEST_CUT = 0.05
# Shared words alone can lift an off-topic text over the cut, so the first stage must clear more.
FIRST_STAGE_CAUTION = 1.3
SAFE_GATE = 0.99
LOWEST_GATE = 0.85


@dataclass(frozen=True)
class Decision:
    """All that stands between the heads' scores and an answer."""

    calibrations: list[Calibration]
    threshold: float
    gate: float


def decide(
    held_out: Sequence[Floats], targets: Flags, background: Sequence[Floats], combined: bool
) -> Decision:
    """For each stage, `held_out` scores the rows of `targets`, and `background` off-topic texts."""
    shares = [fit_shares(scores, targets, combined) for scores in held_out]
    threshold = choose_threshold(shares[-1].shares(held_out[-1]), targets)
    calibrations: list[Calibration] = []
    probabilities = []
    for unlimited, scores, off_topic in zip(shares, held_out, background, strict=True):
        cut = choose_cut(scores, targets, off_topic.max(axis=1))
        if is_multi_label(targets):
            cut = min(cut, max(unlimited.doubt, LOWEST_CUT))
        if len(calibrations) + 1 < len(held_out):
            cut *= FIRST_STAGE_CAUTION
        calibrations.append(limited(unlimited, cut, threshold))
        probabilities.append(calibrations[-1].probabilities(np.vstack([scores, off_topic])))
    gate = choose_gate(probabilities[0], probabilities[-1], threshold)
    return Decision(calibrations, threshold, gate)


def fit_shares(scores: Floats, targets: Flags, combined: bool) -> Calibration:
    """A calibration with no limit yet, from [held-out rows, intents] scores and targets.

    `combined` says whether any training example has several intents.
    """
    ceiling = COMBINED_CEILING if combined else NO_CEILING
    # In multi-label data, a row with no intent is an ordinary one that shows what each is not.
    fitted = targets.any(axis=1) | is_multi_label(targets)
    step = max(1, int(fitted.sum()) // max(FITTED_ROWS, FITTED_SCORES // targets.shape[1]))
    scores, targets = scores[fitted][::step], targets[fitted][::step]

    def candidate(point: Sequence[float]) -> Calibration:
        sharpness, rivalry = float(np.exp(point[0])), float(np.exp(point[2]))
        return Calibration(sharpness, rivalry, float(point[1]), ceiling, np.zeros(1), np.ones(1))

    def loss(point: Sequence[float]) -> float:
        shares = candidate(point).shares(scores)
        # The small term keeps one wrong label from flattening every probability.
        misfit = -np.log(np.where(targets, shares, 1 - shares) + 1e-5).sum()
        priors = zip(point, (SHARPNESS_PRIOR, DOUBT_PRIOR), strict=False)
        return float(
            misfit + sum(((value - mean) / spread) ** 2 for value, (mean, spread) in priors) / 2
        )

    best = optimize.minimize(
        loss,
        [SHARPNESS_PRIOR[0], DOUBT_PRIOR[0], 0],
        method="L-BFGS-B",
        bounds=[(-1.5, 3), (0, 1), (-12 if combined else 0, 0)],
        options={"ftol": 1e-7},
    )
    # Rounded, so that the last bits of the scores do not show in a retrained model.
    return candidate(np.round(best.x, 3))


def limited(calibration: Calibration, cut: float, threshold: float) -> Calibration:
    """Keep every score below `cut` under the threshold."""
    return replace(
        calibration,
        limit_scores=cut * np.array([0, 0.5, 1, 1.15, 1.4, 2]),
        limits=np.array([0.01, threshold / 2, threshold, 0.9, 0.98, 1]),
    )


def choose_cut(scores: Floats, targets: Flags, off_topic: Floats) -> float:
    """The top score below which a message is more likely out of scope than in."""
    tops = scores.max(axis=1)
    right, outside = tops[top_is_right(scores, targets)], tops[~targets.any(axis=1)]
    # With few intents, each has few negatives, and anything nearby scores higher.
    crowding = 0.3 / max(targets.shape[1], 2)
    usual = float(np.median(right)) if len(right) else 0.6
    middle, high = np.quantile(off_topic, [0.5, 0.75])
    cut = np.clip(high + 0.25 * (usual - high), 0.255 + crowding, 0.31 + crowding)
    cut = max(cut, middle)
    if len(right) >= 20:
        cut = min(cut, np.quantile(right, 0.2))
    if len(right) and len(outside):
        # The middle of the cuts that best part the user's own `none` rows from the rest.
        cuts = np.linspace(0, 1, 101)
        wrong = 2 * (right[:, None] < cuts).mean(axis=0) + (outside[:, None] >= cuts).mean(axis=0)
        say = len(outside) / (len(outside) + NONE_ROWS_PRIOR)
        cut += say * (np.median(cuts[wrong <= wrong.min() + 0.01]) - cut)
    return round(max(float(cut), LOWEST_CUT), 3)


def choose_threshold(probabilities: Floats, targets: Flags) -> float:
    """By micro F1 for multi-label data. Otherwise as low as near-ties stay rare, up to 0.5."""
    candidates = np.arange(40, 51) / 100
    if is_multi_label(targets):
        candidates = np.arange(25, 66) / 100
        hits, likely = probabilities[targets], probabilities[probabilities >= candidates[0]]
        f1 = np.array(
            [(hits >= at).sum() / ((likely >= at).sum() + len(hits)) for at in candidates]
        )
        return round(float(np.median(candidates[f1 >= f1.max() * 0.995])), 2)
    singles = probabilities[targets.sum(axis=1) == 1]
    second = np.sort(singles, axis=1)[:, -2:-1]
    rare = (
        at for at in candidates if (second >= at).sum() + 1 <= SECOND_INTENT_SHARE * len(singles)
    )
    return float(next(rare, 0.5))


def choose_gate(first: Floats, final: Floats, threshold: float) -> float:
    """The probability from which the first stage may answer alone.

    It is the lowest at which the encoder would seldom have answered otherwise. Both arguments are
    [texts, intents] probabilities, for held-out and off-topic texts.
    """
    differs = ((first >= threshold) != (final >= threshold)).any(axis=1)
    expected = DISAGREEMENT_SHARE * len(first)
    allowed = max(int(expected - expected**0.5), 0)  # A small sample proves less.
    ranked = np.sort(sureness(first)[differs])[::-1]
    if not allowed:
        return round(float(ranked.max(initial=SAFE_GATE)), 3) + 0.001
    return round(float(max(ranked[allowed] if allowed < len(ranked) else 0, LOWEST_GATE)), 3)
