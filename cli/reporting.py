"""The `--report` flag that train, evaluate and compare share."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cli.terminal import note
from intentd.errors import OptionError

if TYPE_CHECKING:
    from intentd.metadata import Metadata
    from intentd.model import Model
    from training.evaluation import Evaluation
    from training.held_out import HeldOut
    from training.sentences import Standing


def _check_place(path: Path | None) -> Path | None:
    """Before any work is done. The ending also keeps a slip from overwriting a data file."""
    if path is None:
        return None
    if path.suffix.lower() not in (".html", ".htm") or os.path.isdir(path):  # noqa: PTH112
        raise OptionError(f"--report takes a file name that ends in .html, but got {path}.")
    if not os.access(path.parent, os.W_OK) or not path.parent.is_dir():
        raise OptionError(
            f"Cannot write the report {path}: {path.parent} is not a folder that this user can "
            "write. Create it, or give --report another place."
        )
    return path


Report = Annotated[
    Path | None,
    typer.Option(
        "--report",
        metavar="FILE.html",
        callback=_check_place,
        help="Also write a page of confusions, plots and errors. It quotes your phrases.",
    ),
]


def write_report(
    path: Path,
    title: str,
    lead: str,
    evaluation: "Evaluation",
    model: "Model",
    ranking: "Sequence[Standing]" = (),
    notes: Sequence[str] = (),
) -> None:
    from training import report

    report.save(report.render(title, lead, evaluation, model, ranking, notes), path)
    note(f"Wrote the report to {path}")


def write_model_report(
    path: Path, metadata: "Metadata", scored: str, evaluation: "Evaluation", model: "Model"
) -> None:
    """`scored` is a sentence about the rows behind the figures."""
    from training.wording import counted

    options = metadata.options
    params = "".join(f", {key}={value}" for key, value in options.params.items())
    lead = (
        f"{scored} Trained on {metadata.trained_at:%Y-%m-%d} from "
        f"{counted(metadata.metrics.rows, 'example')} of {counted(len(metadata.intents), 'intent')}"
        f", with algorithm {options.algorithm}{params} and encoder "
        f"{metadata.encoder_name}."
    )
    title = f"Model {metadata.name}, version {metadata.version}"
    write_report(path, title, lead, evaluation, model)


def write_training_report(
    path: Path, metadata: "Metadata", held_out: "HeldOut", model: "Model"
) -> None:
    from training.evaluation import grade
    from training.wording import counted

    graded = grade(held_out.intents, held_out.examples, held_out.probabilities, metadata.threshold)
    scored = (
        f"Scored on {counted(graded.rows, 'training example')}, each by a model that saw neither "
        "it nor its near-duplicates. Real messages vary more, so expect less on traffic."
    )
    write_model_report(path, metadata, scored, graded, model)
