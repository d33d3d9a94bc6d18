"""`--fine-tune`: adapt an encoder to the user's rows, and store it as an encoder of its own."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from intentd.arrays import Ints
from intentd.encoder import Encoder
from intentd.errors import DataError, OptionError
from training.algorithms.folds import deal
from training.deep import require_deep
from training.encoders.prepare import TUNED_MARK, install
from training.encoders.source import WEIGHTS, find_source
from training.rows import Rows

# One row in this many is kept from the encoder, until that comes to more than MOST_UNSEEN.
UNSEEN_PARTS, MOST_UNSEEN = 5, 1_000


def unseen_rows(rows: Rows) -> Ints:
    """The rows to keep from tuning: groups whole, and intents spread evenly."""
    useful = np.flatnonzero(np.isin(rows.groups, rows.groups[rows.testable()]))
    if not len(useful):
        raise DataError(
            "--fine-tune needs an intent with two or more different examples, to keep one aside "
            "and measure on. Add examples, or use --no-fine-tune."
        )
    labels = np.unique(rows.targets[useful], axis=0, return_inverse=True)[1]
    dealt = deal(rows.groups[useful], labels, max(UNSEEN_PARTS, -(-len(useful) // MOST_UNSEEN)))
    unseen: Ints = useful[dealt == 0]
    return unseen


def fine_tune(
    base: Encoder | None, rows: Rows, encoders: Path, advance: Callable[[int, int], None]
) -> tuple[Encoder, Ints]:
    """The tuned encoder, and the rows that it has not seen, which alone calibrate and measure."""
    from training.encoders.checkpoint import foreign_part, read_checkpoint

    if base is None:
        raise OptionError(
            "--fine-tune adapts an encoder, and --encoder none has none. "
            "Use --encoder auto, or --no-fine-tune."
        )
    require_deep("--fine-tune")
    from training.encoders.descent import descend

    # The stored copy is rounded to int8, so start from the original.
    source = find_source(base.info.name, base.info.revision)
    if part := foreign_part(source):
        raise OptionError(
            f"--fine-tune cannot train {source.name}, which uses {part}. "
            "Choose a mean-pooled BERT, RoBERTa, MPNet or DistilBERT model, or use --no-fine-tune."
        )
    unseen = unseen_rows(rows)
    seen = np.setdiff1d(np.arange(len(rows.texts)), unseen)
    texts = [base.windows(rows.texts[row]) for row in seen]
    with source.reading(WEIGHTS):
        checkpoint = read_checkpoint(source)
    tuned = descend(checkpoint, texts, rows.targets[seen], advance)
    return install(
        replace(source, name=source.name + TUNED_MARK), tuned.network(), encoders
    ), unseen
