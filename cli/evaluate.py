"""`intentd evaluate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cli.options import DEFAULT_MODELS, Json, Models, StoredName, StoredVersion, load_model
from cli.reading import ReaderFlags, load_examples, reads_data
from cli.reporting import Report, write_model_report
from cli.terminal import note, percent, print_json, print_table, show_progress
from intentd.errors import IntentdError, OptionError

if TYPE_CHECKING:
    from training.evaluation import Evaluation


class BelowMinimumError(IntentdError):
    """The model fails the gate that `--min-accuracy` sets."""


@reads_data
def evaluate(
    test: Annotated[
        list[Path],
        typer.Argument(metavar="TEST...", help="Labelled rows, in any format that train reads."),
    ],
    reader: ReaderFlags,
    models: Models = DEFAULT_MODELS,
    name: StoredName = None,
    version: StoredVersion = None,
    threshold: Annotated[
        float | None,
        typer.Option("--threshold", metavar="P", help="In place of the model's own threshold."),
    ] = None,
    min_accuracy: Annotated[
        float | None,
        typer.Option("--min-accuracy", metavar="SHARE", help="Fail below this, such as 0.9."),
    ] = None,
    report: Report = None,
    as_json: Json = False,
) -> None:
    """Score a trained model on labelled rows that it has not seen."""
    from training import evaluation, sentences

    if min_accuracy is not None and not 0 <= min_accuracy <= 1:
        raise OptionError(
            f"--min-accuracy takes a share from 0 to 1, such as 0.9, but got {min_accuracy:g}."
        )
    model = load_model(models, name, version)
    examples = load_examples(test, reader)
    with show_progress() as progress:
        result = evaluation.evaluate(model, examples, threshold, progress)
    for warning in sentences.warnings(result):
        note(f"Warning: {warning}")
    metadata = model.metadata
    # First, since a reader such as `head` can end the command while it prints.
    if report:
        write_model_report(report, metadata, _scored(result), result, model)
    if as_json:
        print_json({"model": metadata.name, "version": metadata.version} | result.model_dump())
    else:
        print(f"Model {metadata.name} version {metadata.version}. {_scored(result)}\n")
        _print_evaluation(result)
    if min_accuracy is not None:
        _enforce(min_accuracy, result.accuracy)


def _scored(result: "Evaluation") -> str:
    from training.wording import counted

    return (
        f"Scored on {counted(result.rows, 'test row')} ({result.rows - result.in_scope_rows:,} "
        f"out of scope) at threshold {result.threshold:.2f}."
    )


def _print_evaluation(result: "Evaluation") -> None:
    from training.sentences import figures

    first, *rest = ([one.name, one.value.rjust(6), one.meaning] for one in figures(result))
    print_table(first, rest)
    tested = [(intent, one) for intent, one in result.per_intent.items() if one.examples]
    rows = [
        [
            intent,
            one.examples,
            *map(percent, (one.precision, one.recall, one.f1)),
            ", ".join(f"{other} ({n})" for other, n in list(one.confused_with.items())[:3]),
        ]
        for intent, one in sorted(tested, key=lambda pair: pair[1].f1 or 0)
    ]
    if rows:
        print()
        print_table(["intent", "rows", "precision", "recall", "F1", "mistaken for"], rows)


def _enforce(minimum: float, accuracy: float | None) -> None:
    if accuracy is None:
        raise BelowMinimumError(
            "--min-accuracy needs test rows with an intent, but every row is labelled none."
        )
    if accuracy < minimum:
        raise BelowMinimumError(f"Accuracy is {accuracy:.4f}, below --min-accuracy {minimum:g}.")
