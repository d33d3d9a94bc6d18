"""The `--tune` flags that train and compare share."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cli.terminal import note, show_progress
from intentd.errors import OptionError

if TYPE_CHECKING:
    from intentd.metadata import TrainingOptions
    from training.examples import Example
    from training.held_out import HeldOut
    from training.pipeline import Trained

TUNE_SECONDS, MOST_TUNE_SECONDS = 60, 86_400

Tune = Annotated[bool, typer.Option("--tune", help="Search the parameters that you did not set.")]
TuneSeconds = Annotated[
    float | None,
    typer.Option(
        "--tune-seconds",
        metavar="SECONDS",
        help=f"The longest search for an algorithm. Implies --tune.  [default: {TUNE_SECONDS}]",
    ),
]


def tuning_seconds(tune: bool, seconds: float | None) -> float | None:
    """None for no tuning."""
    if seconds is None:
        return TUNE_SECONDS if tune else None
    if not 0 < seconds <= MOST_TUNE_SECONDS:
        raise OptionError(
            f"--tune-seconds takes a number above 0 and up to {MOST_TUNE_SECONDS:,}, such as 300, "
            f"but got {seconds:g}."
        )
    return seconds


def train_and_tell(
    examples: "Sequence[Example]",
    options: "TrainingOptions",
    seconds: float,
    fixed: Collection[str],
    encoders: Path,
) -> "tuple[Trained, HeldOut]":
    """The tuned model, and the rows that its figures come from."""
    from training.sentences import tuned
    from training.tuning import Budget, train_tuned

    with show_progress() as progress:
        budget = Budget(seconds, fixed)
        trained, search, reported = train_tuned(examples, options, budget, encoders, progress)
    note(f"Tuning: {tuned([search])}.")
    note("The held-out figures come only from examples that the search did not see.")
    return trained, reported
