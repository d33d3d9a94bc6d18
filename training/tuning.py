"""Search an algorithm's parameters within a time budget.

The scores that pick the winner flatter it, so they never leave this module. What is reported comes
from rows that the search did not see.
"""

import itertools
import multiprocessing
import random
import time
from collections.abc import Collection, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import joblib
import numpy as np

from intentd.arrays import Flags, Floats, Ints
from intentd.errors import DataError, IntentdError
from intentd.metadata import TrainingOptions
from training import pipeline
from training.algorithms import find_algorithm, find_parameters, search_space
from training.evaluation import grade
from training.examples import Example
from training.features import Progress, build_problem, find_encoder, silent
from training.held_out import HeldOut
from training.rows import Rows, arrange
from training.splits import split

# One row in this many is kept from the search, for `train` to report on.
RESERVED_ONE_IN = 4
# Larger data is sampled: more trials are worth more than exact ones.
SEARCHED_ROWS, SCORED_ROWS = 8_000, 3_000
# Each worker holds its own copy of the features.
MOST_WORKERS = 4
MOST_TRIALS = 200
# Workers wait this long for the next fold's search, and then give their memory back.
IDLE_SECONDS = 10

Params = dict[str, str]


@dataclass(frozen=True)
class Budget:
    seconds: float
    fixed: Collection[str] = ()
    """Keys that keep their value."""


@dataclass(frozen=True)
class Search:
    params: Params
    """The starting ones, unless others did clearly better."""
    changed: Params
    tried: int
    candidates: int


@dataclass(frozen=True)
class Task:
    """What every trial of one search shares."""

    algorithm: str
    rows: Rows
    vectors: Floats | None
    held: Ints


def train_tuned(
    examples: Sequence[Example],
    options: TrainingOptions,
    budget: Budget,
    encoders: Path,
    progress: Progress = silent,
) -> tuple[pipeline.Trained, Search, HeldOut]:
    """Search on most rows, train on all, and keep the held-out figures of the rest alone."""
    started = time.perf_counter()
    splits = split(arrange(examples), RESERVED_ONE_IN)
    if not splits:
        raise DataError(
            "--tune needs an intent with two or more different examples, to score its trials on. "
            "Add examples, or leave out --tune."
        )
    found = search(splits[0].train, options, budget, encoders, progress)
    tuned = options.model_copy(update={"params": found.params})
    trained = pipeline.train(examples, tuned, encoders, progress)
    metadata, held_out, reserved = trained.model.metadata, trained.held_out, set(splits[0].test)
    kept = [row for row, example in enumerate(held_out.examples) if example in reserved]
    reported = replace(
        held_out,
        examples=[held_out.examples[row] for row in kept],
        scores=held_out.scores[kept],
        probabilities=held_out.probabilities[kept],
    )
    unseen = grade(reported.intents, reported.examples, reported.probabilities, metadata.threshold)
    figures = {"held_out_rows": len(kept), "accuracy": unseen.accuracy, "macro_f1": unseen.macro_f1}
    trained.model.metadata = metadata.model_copy(
        update={
            "metrics": metadata.metrics.model_copy(update=figures),
            "per_intent": {
                name: unseen.per_intent[name].model_copy(update={"examples": one.examples})
                for name, one in metadata.per_intent.items()
            },
            "training_seconds": round(time.perf_counter() - started, 2),
        }
    )
    return trained, found, reported


def search(
    examples: Sequence[Example],
    options: TrainingOptions,
    budget: Budget,
    encoders: Path,
    progress: Progress = silent,
) -> Search:
    """The budget starts once the examples are encoded, which training would do anyway."""
    trials = candidates(options, budget.fixed)
    rows = arrange(examples)
    features = find_parameters(options.algorithm, options.params)
    features.admit(rows.words)  # A sample might pass where the training that follows would not.
    if len(rows.examples) > SEARCHED_ROWS:
        rows = arrange(split(rows, -(-len(rows.examples) // SEARCHED_ROWS))[0].test)
    encoder = find_encoder(options.encoder, rows, encoders, progress)
    problem = build_problem(rows, encoder, encoders, progress, features)
    held = pipeline.portions(problem, SCORED_ROWS)[0]
    # Only the last stage is fitted: the cascade gives it whatever the first is unsure of.
    task = Task(options.algorithm, rows, problem.views[-1], held)
    credits = run_trials(task, trials, budget.seconds, progress) if len(trials) > 1 else {}
    params = trials[winner(credits)]
    typed = {key: value for key, value in params.items() if options.params.get(key) != value}
    return Search(params, typed, len(credits), len(trials))


def candidates(options: TrainingOptions, fixed: Collection[str]) -> list[Params]:
    """The starting parameters, then the other points of the grid in a fixed random order."""
    algorithm = options.algorithm
    space = {key: values for key, values in search_space(algorithm).items() if key not in fixed}
    grid = [dict(zip(space, point, strict=True)) for point in itertools.product(*space.values())]
    random.Random(0).shuffle(grid)
    start = find_parameters(algorithm, options.params)
    distinct = {start: options.params}
    for point in grid:
        # The declared values need not all go together, or with the keys that the user fixed.
        with suppress(IntentdError):
            parsed = find_parameters(algorithm, options.params | point)
            moved = {k: v for k, v in point.items() if getattr(parsed, k) != getattr(start, k)}
            distinct.setdefault(parsed, options.params | moved)
    return list(distinct.values())[:MOST_TRIALS]


def run_trials(
    task: Task, trials: Sequence[Params], seconds: float, progress: Progress
) -> dict[int, Floats]:
    """The credits of each trial that ended in time, by its number."""
    step = f"Tuning {task.algorithm}"
    progress(step, 0, len(trials))
    # Two even on one core: a single job would run in this process, where nothing can stop it.
    workers = max(2, min(joblib.cpu_count(), MOST_WORKERS))
    parallel = joblib.Parallel(
        workers,
        backend="loky",
        return_as="generator_unordered",
        batch_size=1,
        pre_dispatch="n_jobs",
        max_nbytes=None,
        idle_worker_timeout=IDLE_SECONDS,
    )
    credits = {}
    # A broken pool means that a worker was killed, as for memory. What has ended still counts.
    with suppress(TimeoutError, multiprocessing.TimeoutError, BrokenExecutor):
        # The workers import their libraries off the clock, or a short budget would go on that.
        list(parallel(joblib.delayed(warm_up)(task.algorithm) for _ in range(workers)))
        parallel.timeout, deadline = seconds, time.monotonic() + seconds
        in_time = itertools.takewhile(lambda _: time.monotonic() < deadline, enumerate(trials))
        for number, result in parallel(joblib.delayed(try_out)(task, *one) for one in in_time):
            # joblib times each wait for a result, and kills its workers when one runs out.
            parallel.timeout = deadline - time.monotonic()
            if result is not None:
                credits[number] = result
            progress(step, len(credits), len(trials))
    return credits


def warm_up(algorithm: str) -> None:
    find_algorithm(algorithm, {})


def try_out(task: Task, number: int, params: Params) -> tuple[int, Floats | None]:
    """Runs in a worker. Each in-scope row's held-out credit, or None if the fit is refused."""
    rows, held = task.rows, task.held
    try:
        problem = build_problem(rows, None, Path(), silent, find_parameters(task.algorithm, params))
        fits = find_algorithm(task.algorithm, params)(replace(problem, views=[task.vectors]), held)
    except (IntentdError, MemoryError):
        return number, None
    scored = (rows.testable() & rows.targets.any(axis=1))[held]
    return number, credit(fits[-1].held_out[scored], rows.targets[held[scored]])


def credit(scores: Floats, targets: Flags) -> Floats:
    """For a row with k intents, the share of them among its k highest scores."""
    counts = targets.sum(axis=1)
    ranked = np.take_along_axis(targets, np.argsort(-scores, axis=1, kind="stable"), axis=1)
    shares: Floats = ranked.cumsum(axis=1)[np.arange(len(counts)), counts - 1] / counts
    return shares


def winner(credits: dict[int, Floats]) -> int:
    """The best trial, if it beats trial 0 by more than the standard error of the difference."""
    if len(credits.get(0, ())) < 2:
        return 0
    best = max(sorted(credits), key=lambda number: credits[number].mean())
    gains = credits[best] - credits[0]
    return best if gains.mean() > gains.std(ddof=1) / len(gains) ** 0.5 + 1e-9 else 0
