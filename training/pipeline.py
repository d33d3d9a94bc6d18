"""Examples in, a model out."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from importlib.resources import files
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from intentd.arrays import Floats, Ints
from intentd.calibration import sureness
from intentd.cascade import Cascade, Stage
from intentd.encoder import Encoder
from intentd.metadata import Metadata, Metrics, TrainingOptions
from intentd.model import Model
from intentd.text import canonical, words_of
from training import metrics
from training.algorithms import find_algorithm, find_parameters
from training.algorithms.folds import deal
from training.algorithms.problem import Algorithm, Problem
from training.calibrate import decide
from training.encoders.fine_tune import fine_tune
from training.examples import Example
from training.features import Progress, build_problem, find_encoder, silent
from training.held_out import HeldOut
from training.model_state import model_state
from training.rows import Rows, arrange

# Up to this many rows are all scored out of sample. Of more, a sample is: scoring them all costs
# time, and no longer changes what is estimated from them.
MOST_HELD_ROWS, SAMPLED_ROWS = 5_000, 2_500
# `hold_out` scores every row, this many at a time.
CHECKED_ROWS = 12_000
# On fewer rows, BLAS threads gain little, and on a busy machine they wait on each other for long.
THREADED_ROWS = 2_000
CYRILLIC_SHARE = 0.3


@dataclass(frozen=True)
class Trained:
    model: Model
    held_out: HeldOut
    """Every example of a small data set, and an even sample of a large one."""


@dataclass(frozen=True)
class Fitted:
    cascade: Cascade
    threshold: float
    tested: Ints
    """The rows that the last three fields describe."""
    scores: Floats
    probabilities: Floats
    encoder_share: float


def train(
    examples: Sequence[Example],
    options: TrainingOptions,
    encoders: Path,
    progress: Progress = silent,
) -> Trained:
    """`encoders` is the store's folder of prepared encoders."""
    started = time.perf_counter()
    algorithm = find_algorithm(options.algorithm, options.params)
    features = find_parameters(options.algorithm, options.params)
    rows = arrange(examples)
    encoder = find_encoder(options.encoder, rows, encoders, progress)
    unseen = None
    if options.fine_tune:
        encoder, unseen = fine_tune(encoder, rows, encoders, partial(progress, "Fine-tuning"))
    problem = build_problem(rows, encoder, encoders, progress, features)
    progress("Fitting", 0, 0)
    most = MOST_HELD_ROWS if len(rows.texts) <= MOST_HELD_ROWS else SAMPLED_ROWS
    held = portions(problem, most)[0] if unseen is None else unseen
    fitted = fit(algorithm, rows, problem, encoder, held)
    threshold = options.threshold or fitted.threshold
    targets = rows.targets[fitted.tested]
    per_intent = metrics.per_intent(
        rows.intents,
        rows.own_targets.sum(axis=0).tolist(),
        metrics.predictions(fitted.probabilities, targets, threshold),
        targets,
    )
    state = model_state(rows, fitted.cascade)
    metadata = Metadata(
        intents=rows.intents,
        options=options,
        encoder=encoder.info if encoder else None,
        threshold=threshold,
        metrics=Metrics(
            rows=len(rows.examples),
            held_out_rows=len(fitted.tested),
            accuracy=metrics.accuracy(fitted.probabilities, targets),
            macro_f1=metrics.macro_f1(per_intent),
            encoder_share=fitted.encoder_share,
        ),
        per_intent=per_intent,
        data_digest=rows.digest(),
        trained_at=datetime.now(UTC),
        training_seconds=round(time.perf_counter() - started, 2),
    )
    return Trained(Model(metadata, state, encoder), gather(rows, [fitted]))


def hold_out(
    examples: Sequence[Example],
    options: TrainingOptions,
    encoders: Path,
    progress: Progress = silent,
) -> HeldOut:
    """Score every example whose intents have another, however many there are. Never fine-tunes."""
    algorithm = find_algorithm(options.algorithm, options.params)
    features = find_parameters(options.algorithm, options.params)
    rows = arrange(examples)
    encoder = find_encoder(options.encoder, rows, encoders, progress)
    problem = build_problem(rows, encoder, encoders, progress, features)
    held = portions(problem, CHECKED_ROWS)
    fits = []
    for done, portion in enumerate(held):
        progress("Scoring examples", done, len(held))
        fits.append(fit(algorithm, rows, problem, encoder, portion))
    return gather(rows, fits)


def portions(problem: Problem, most: int) -> list[Ints]:
    """The rows in parts of about `most` or fewer, with groups whole and intents spread evenly."""
    dealt = deal(problem.groups, problem.labels(), -(-len(problem.groups) // most))
    return [np.flatnonzero(dealt == part) for part in np.unique(dealt)]


def fit(
    algorithm: Algorithm, rows: Rows, problem: Problem, encoder: Encoder | None, held: Ints
) -> Fitted:
    """Fit every stage, and calibrate on the `held` rows."""
    with threadpool_limits(1 if len(rows.texts) < THREADED_ROWS else None, user_api="blas"):
        fits = algorithm(problem, held)
    testable = rows.testable()[held]
    held_out, targets = [one.held_out[testable] for one in fits], rows.targets[held[testable]]
    texts = background_texts(rows)
    words = list(map(words_of, texts))
    views = [encoder.average_tokens(words), encoder.embed(texts)] if encoder else [None]
    background = [one.head.scores(words, view) for one, view in zip(fits, views, strict=True)]
    decision = decide(held_out, targets, background, bool((rows.targets.sum(axis=1) > 1).any()))
    stages = list(map(Stage, (one.head for one in fits), decision.calibrations))
    first, final = (stages[at].calibration.probabilities(held_out[at]) for at in (0, -1))
    unsure = (sureness(first) <= decision.gate) & (encoder is not None)
    return Fitted(
        Cascade(problem.lexicon, stages, decision.gate, encoder),
        decision.threshold,
        held[testable],
        held_out[-1],
        np.where(unsure[:, None], final, first),
        float(unsure.mean()) if len(unsure) else float(encoder is not None),
    )


def background_texts(rows: Rows) -> list[str]:
    """Off-topic phrases that show how high an unrelated message scores. They train nothing."""
    cyrillic = sum(any("а" <= letter <= "я" for letter in text[:40]) for text in rows.texts)
    language = "ru" if cyrillic > CYRILLIC_SHARE * len(rows.texts) else "en"
    listed = files("training").joinpath(f"background/{language}.txt").read_text(encoding="utf-8")
    return list(map(canonical, listed.splitlines()))


def gather(rows: Rows, fits: Sequence[Fitted]) -> HeldOut:
    return HeldOut(
        rows.intents,
        [rows.examples[row] for one in fits for row in one.tested],
        np.vstack([one.scores for one in fits]),
        np.vstack([one.probabilities for one in fits]),
    )
