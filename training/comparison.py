"""Rank algorithms: each is trained as `train` would, on the same rows, and scored on the same."""

import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from intentd.arrays import Floats
from intentd.errors import DataError, IntentdError
from intentd.metadata import TrainingOptions
from intentd.model import Model
from intentd.serialise import MODEL_FILE, write_version
from intentd.text import canonical, words_of
from training import pipeline
from training.algorithms import find_algorithm
from training.algorithms.parameters import FeatureParameters
from training.encoders.choice import choose_encoder
from training.evaluation import Evaluation, check_labels, grade, probabilities_of, with_overlap
from training.examples import Example
from training.features import Progress, build_problem, find_encoder, silent
from training.model_state import spread
from training.rows import Rows, arrange, twin_groups
from training.splits import Split, split
from training.tuning import Budget, Params, Search, search
from training.uncertainty import Estimate, bootstrap, within_noise

FOLDS = 5
# Past this many rows, one fifth of them is enough to score on, at a fifth of the time.
MOST_FOLDED_ROWS = 2_000
TIMED_TEXTS = 100


@dataclass(frozen=True)
class Plan:
    algorithms: Mapping[str, Params]
    """Each with the parameters that it is given. Tuning leaves those alone."""
    encoder: str = "auto"
    folds: int | None = None
    """1 scores one fifth of the rows. None chooses by the number of rows."""
    test: Sequence[Example] | None = None
    """Rows to score in place of any folds."""
    tune_seconds: float | None = None
    """For each algorithm, shared between its folds."""


@dataclass(frozen=True)
class Cost:
    training_seconds: float
    """Without encoding the examples, which is the same for all, and without tuning."""
    latency_ms: float
    """The mean for one message at a time."""
    size_bytes: int
    """Without the encoder."""


@dataclass(frozen=True)
class Entry:
    algorithm: str
    accuracy: Estimate
    macro_f1: Estimate
    cost: Cost
    searches: list[Search]
    """One for each fold, if it was tuned."""
    evaluation: Evaluation
    within_noise: bool = True
    """Whether chance could explain its gap in accuracy to the first entry."""


@dataclass(frozen=True)
class Comparison:
    folds: int
    """0 when a separate test set was scored."""
    encoder: str
    ranking: list[Entry]
    skipped: dict[str, str]
    """Why, for each algorithm that could not run."""
    best_model: Model
    """The first entry's, from the first fold."""


def compare(
    examples: Sequence[Example], plan: Plan, encoders: Path, progress: Progress = silent
) -> Comparison:
    rows = arrange(examples)
    splits = choose_splits(rows, plan)
    # Chosen and run once, so that all folds share one encoder and no algorithm pays for it.
    name = plan.encoder
    if name == "auto":
        name = choose_encoder(rows.own_words)
    if encoder := find_encoder(name, rows, encoders, progress):
        build_problem(rows, encoder, encoders, progress, FeatureParameters())
    entries: list[Entry] = []
    skipped, best_model = {}, None
    for algorithm, params in plan.algorithms.items():
        options = TrainingOptions(algorithm=algorithm, encoder=name, params=params)
        try:
            entry, model = run(options, rows.intents, splits, plan.tune_seconds, encoders, progress)
        except Exception as error:  # One algorithm's failure must not cost the others' results.
            known = isinstance(error, IntentdError)
            skipped[algorithm] = str(error) if known else f"It failed with {error!r}."
            continue
        if not entries or rank(entry) < min(map(rank, entries)):
            best_model = model
        entries.append(entry)
        del model  # Or it would stay in memory while the next algorithm trains.
    if best_model is None:
        reasons = " ".join(f"{algorithm}: {reason}" for algorithm, reason in skipped.items())
        raise DataError(f"No algorithm could run. {reasons}")
    best, *others = sorted(entries, key=rank)
    groups = np.concatenate([one.groups for one in splits])
    noise = within_noise(best.evaluation.marks, [one.evaluation.marks for one in others], groups)
    others = [replace(one, within_noise=flag) for one, flag in zip(others, noise, strict=True)]
    folds = len(splits) if plan.test is None else 0
    return Comparison(folds, name, [best, *others], skipped, best_model)


def rank(entry: Entry) -> tuple[float, float]:
    return -entry.accuracy.value, -entry.macro_f1.value


def choose_splits(rows: Rows, plan: Plan) -> list[Split]:
    if plan.test is not None:
        check_labels(rows.intents, plan.test)
        words = [words_of(canonical(example.text)) for example in plan.test]
        groups = twin_groups(words, [example.intents for example in plan.test])
        splits = [Split(rows.examples, list(plan.test), groups)]
        lack = "Every test row is labelled none. Add rows with intents"
    else:
        folds = plan.folds or (FOLDS if len(rows.examples) <= MOST_FOLDED_ROWS else 1)
        splits = split(rows, folds if folds > 1 else FOLDS)[:folds]
        lack = "Too few examples can be held out. Give each intent several, or pass --test FILE"
    if not any(example.intents for one in splits for example in one.test):
        raise DataError(f"{lack}, so that there is something to rank the algorithms on.")
    return splits


def run(
    options: TrainingOptions,
    intents: Sequence[str],
    splits: Sequence[Split],
    tune_seconds: float | None,
    encoders: Path,
    progress: Progress,
) -> tuple[Entry, Model]:
    """One algorithm on every split, and its model from the first."""
    find_algorithm(options.algorithm, options.params)  # Its imports are not training time.
    searches, seconds, tables, thresholds, seen = [], [], [], [], []
    for done, one in enumerate(splits):
        progress(f"Training {options.algorithm}", done, len(splits))
        chosen = options
        if tune_seconds is not None:
            budget = Budget(tune_seconds / len(splits), options.params.keys())
            searches.append(search(one.train, options, budget, encoders))
            chosen = options.model_copy(update={"params": searches[-1].params})
        started = time.perf_counter()
        model = pipeline.train(one.train, chosen, encoders).model
        seconds.append(time.perf_counter() - started)
        texts = [example.text for example in one.test]
        if not done:
            # Before the texts are scored, which would put their words in the model's cache.
            first, latency = model, latency_of(model, texts)
        tables.append(widened(probabilities_of(model, texts), model.metadata.intents, intents))
        thresholds.append(np.full((len(texts), 1), model.metadata.threshold))
        seen.append(model.trained_on(texts))
    tested = [example for one in splits for example in one.test]
    graded = grade(intents, tested, np.vstack(tables), np.vstack(thresholds))
    accuracy, macro_f1 = bootstrap(graded.marks, np.concatenate([one.groups for one in splits]))
    cost = Cost(round(float(np.median(seconds)), 3), latency, size_of(first))
    evaluation = with_overlap(graded, np.concatenate(seen))
    return Entry(options.algorithm, accuracy, macro_f1, cost, searches, evaluation), first


def widened(probabilities: Floats, known: Sequence[str], intents: Sequence[str]) -> Floats:
    """With a column of zeros for any intent that a fold's training rows lack."""
    table = np.zeros((len(probabilities), len(intents)))
    table[:, [intents.index(name) for name in known]] = probabilities
    return table


def latency_of(model: Model, texts: Sequence[str]) -> float:
    model.probe()
    timed = spread(texts, TIMED_TEXTS)
    started = time.perf_counter()
    for text in timed:
        model.classify(text)
    return round(1000 * (time.perf_counter() - started) / len(timed), 3)


def size_of(model: Model) -> int:
    with tempfile.TemporaryDirectory() as folder:
        write_version(Path(folder), model.metadata, model.state())
        return (Path(folder) / MODEL_FILE).stat().st_size
