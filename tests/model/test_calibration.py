"""Probabilities, the threshold and the gate, on scores whose truth is known."""

import numpy as np
import pytest

from intentd.calibration import sureness
from training.calibrate import choose_cut, choose_gate, decide
from training.metrics import calibration_error

OFF_TOPIC = np.linspace(0.05, 0.2, 48)


def noisy_scores(seed, rows, intents, noise):
    draw = np.random.default_rng(seed)
    targets = np.eye(intents, dtype=bool)[draw.integers(intents, size=rows)]
    rival = np.roll(targets, 1, axis=1)
    lost = np.clip(draw.normal(0.25, noise, (rows, 1)), 0, 1)
    scores = 0.9 * (targets * (1 - lost) + rival * lost) + draw.normal(0, 0.02, targets.shape)
    return scores.astype(np.float32), targets


def decided(scores, targets):
    background = np.tile(OFF_TOPIC[:, None], (1, targets.shape[1]))
    return decide([scores], targets, [background], combined=False)


@pytest.mark.parametrize(("intents", "noise"), [(2, 0.12), (20, 0.2), (300, 0.3)])
def test_probabilities_match_how_often_they_are_right_on_new_rows(intents, noise):
    (calibration,) = decided(*noisy_scores(0, 2_000, intents, noise)).calibrations
    scores, targets = noisy_scores(1, 4_000, intents, noise)
    assert calibration_error(calibration.probabilities(scores), targets) < 0.05


@pytest.mark.parametrize("rows", [0, 1, 6])
def test_a_handful_of_rows_gives_sound_probabilities(rows):
    decision = decided(*noisy_scores(0, rows, 2, 0.05))
    scores = np.array([[0.95, 0], [0.5, 0.5], [0.1, 0], [-3, 50]], dtype=np.float32)
    clear, tied, faint, wild = decision.calibrations[0].probabilities(scores)
    assert clear[0] > 0.95
    assert tied.tolist() == pytest.approx([0.5, 0.5], abs=0.02)
    assert faint.max() < decision.threshold
    assert wild.tolist() == pytest.approx([0, 1], abs=1e-3)


def test_none_rows_move_the_cut_to_where_they_score():
    scores, targets = noisy_scores(0, 500, 20, 0.05)

    def cut(none_score):
        outside = np.full((300, 20), none_score, dtype=np.float32)
        both = np.vstack([scores, outside]), np.vstack([targets, outside < 0])
        return choose_cut(*both, OFF_TOPIC)

    assert choose_cut(scores, targets, OFF_TOPIC) < 0.45 < cut(0.45) < 0.65


def test_the_gate_rises_above_where_the_first_stage_errs():
    tops = np.linspace(0.6, 0.999, 4_000)
    first = np.stack([tops, 1 - tops], axis=1)
    final = np.where((tops < 0.95)[:, None], first[:, ::-1], first)
    gate = choose_gate(first, final, 0.5)
    assert gate == pytest.approx(0.95, abs=0.005)
    assert choose_gate(first, first, 0.5) < gate
    assert choose_gate(first[-50:], first[-50:], 0.5) > 0.99


def test_one_undecided_intent_makes_a_text_unsure():
    probabilities = np.array([[0.99, 0.98, 0], [0.99, 0.6, 0], [0.01, 0, 0]])
    assert sureness(probabilities).tolist() == pytest.approx([0.98, 0.6, 0.01])
