"""From arranged rows to the features that every algorithm fits on."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from intentd.arrays import Floats
from intentd.encoder import Encoder
from intentd.errors import OptionError
from training.algorithms.parameters import FeatureParameters
from training.algorithms.problem import Problem
from training.encoders.cache import embed_cached
from training.encoders.choice import ENGLISH, choose_encoder
from training.encoders.prepare import prepare_encoder
from training.rows import Rows
from training.vocabulary import build_lexicon, lexical_matrix

Progress = Callable[[str, int, int], None]
"""Hears a step's name, how much of it is done, and of how much (0 if that is unknown)."""


def silent(step: str, done: int, total: int) -> None:
    """The `Progress` that shows nothing."""


def find_encoder(name: str, rows: Rows, encoders: Path, progress: Progress) -> Encoder | None:
    """`name` is what `--encoder` takes."""
    if name == "none":
        return None
    step = "Preparing the encoder"
    if name == "auto":
        name = choose_encoder(rows.own_words)
        step = f"Preparing the {'English' if name == ENGLISH else 'multilingual'} encoder"
    progress(step, 0, 0)
    return prepare_encoder(name, encoders)


def build_problem(
    rows: Rows,
    encoder: Encoder | None,
    encoders: Path,
    progress: Progress,
    features: FeatureParameters,
) -> Problem:
    features.admit(rows.words)
    views: list[Floats | None] = [None]
    if encoder:
        advance = partial(progress, "Encoding examples")
        embeddings = embed_cached(encoder, rows.texts, encoders / "cache", advance)
        views = [encoder.average_tokens(rows.words), embeddings]
    progress("Counting words", 0, 0)
    lexicon = build_lexicon(
        rows.words,
        len(rows.intents),
        features.rules(rows.words),
        features.vocabulary,
        features.max_share,
    )
    lexical = lexical_matrix(lexicon, rows.words)
    if not lexical.data.any():
        raise OptionError(
            "These feature parameters leave no term to learn from. "
            "Start word_ngrams at 1, set char_ngrams, or raise max_share."
        )
    return Problem(lexicon, rows.words, lexical, views, rows.targets, rows.groups)
