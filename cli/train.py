"""`intentd train`."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from cli.options import DEFAULT_MODELS, DEFAULT_NAME, Json, Models
from cli.reading import Data, ReaderFlags, load_examples, reads_data
from cli.terminal import note, print_json, show_progress
from intentd.errors import DataError, OptionError

if TYPE_CHECKING:
    from intentd.metadata import Metadata, TrainingOptions


@reads_data
def train(
    data: Data,
    reader: ReaderFlags,
    models: Models = DEFAULT_MODELS,
    name: Annotated[
        str, typer.Option("--name", metavar="NAME", help="The model to make a version of.")
    ] = DEFAULT_NAME,
    algorithm: Annotated[
        str | None,
        typer.Option("--algorithm", metavar="NAME", help="Such as logreg.  [default: kernel]"),
    ] = None,
    encoder: Annotated[
        str | None,
        typer.Option(
            "--encoder",
            metavar="auto|none|HUB_ID|DIR",
            help="The sentence encoder. none needs no download.  [default: auto]",
        ),
    ] = None,
    threshold: Annotated[
        str | None,
        typer.Option(
            "--threshold",
            metavar="auto|P",
            help="Accept an intent at this probability or above.  [default: auto]",
        ),
    ] = None,
    activate: Annotated[
        bool,
        typer.Option("--activate/--no-activate", help="Serve the new version, or only stage it."),
    ] = True,
    as_json: Json = False,
) -> None:
    """Train on example phrases, and publish a new version.

    Options that you leave out keep the values that the active version was trained with.
    """
    from cli.summary import print_summary
    from intentd.store import Store, check_model_name
    from training.changes import changes_between, current_version

    check_model_name(name)
    chosen: dict[str, Any] = {"algorithm": algorithm, "encoder": encoder}
    chosen = {key: value for key, value in chosen.items() if value is not None}
    if threshold is not None:
        chosen["threshold"] = _parse_threshold(threshold)
    examples = load_examples(data, reader)
    store = Store(models)
    options = _merge_options(current_version(store, name), chosen)

    from training import pipeline
    from training.checks import summarise

    with store.training():
        with show_progress() as progress:
            trained = pipeline.train(examples, options, store.encoders, progress)
        for line in summarise(examples, trained.held_out):
            note(line)
        # Asked again, since another training may have finished in the meantime.
        current = current_version(store, name)
        changes = changes_between(current, trained.model.metadata) if current else None
        held_back = activate and changes is not None and changes.loses_too_much
        activate = activate and not held_back
        metadata = store.publish(name, trained.model, activate)

    if as_json:
        print_json(metadata.model_dump(mode="json") | {"active": activate, "changes": changes})
    else:
        print_summary(metadata, changes, store.folder(name, metadata.version), activate)
    command = _activation_command(models, metadata)
    if held_back:
        raise DataError(
            f"Version {metadata.version} loses over a third of the intents, so it is staged and "
            f"not served. If that is what you meant, run: {command}"
        )
    if not activate:
        note(f"To serve it, run: {command}")


def _parse_threshold(typed: str) -> float | None:
    if typed == "auto":
        return None
    try:
        if 0 < (value := float(typed)) <= 1:
            return value
    except ValueError:
        pass
    raise OptionError(
        f"--threshold takes auto, or a number above 0 and up to 1 such as 0.6, but got {typed!r}."
    )


def _merge_options(current: "Metadata | None", chosen: dict[str, Any]) -> "TrainingOptions":
    """What was typed, over what the current version was trained with, over the defaults."""
    from intentd.metadata import TrainingOptions

    if current is None:
        return TrainingOptions(**chosen)
    stored = current.options.model_dump(exclude_defaults=True)
    if chosen.get("algorithm", current.options.algorithm) != current.options.algorithm:
        stored.pop("params", None)  # They were chosen for the other algorithm.
    if kept := [f"{key} {value}" for key, value in stored.items() if key not in chosen]:
        note(f"Keeping the options of version {current.version}: {', '.join(kept)}.")
    return TrainingOptions(**stored | chosen)


def _activation_command(models: Path, metadata: "Metadata") -> str:
    command = f"intentd models activate {metadata.name} {metadata.version}"
    return command if models == DEFAULT_MODELS else f"{command} --models {shlex.quote(str(models))}"
