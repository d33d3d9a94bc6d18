"""`intentd train`."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from cli.options import DEFAULT_MODELS, DEFAULT_NAME, Json, Models, note_if_not_served
from cli.reading import Data, ReaderFlags, load_examples, reads_data
from cli.reporting import Report, write_training_report
from cli.terminal import note, print_json, show_progress
from cli.tuning import Tune, TuneSeconds, train_and_tell, tuning_seconds
from intentd.errors import DataError, OptionError

if TYPE_CHECKING:
    from intentd.metadata import Metadata, TrainingOptions

Params = Annotated[
    list[str] | None,
    typer.Option(
        "--param",
        metavar="KEY=VALUE",
        help="A parameter of the algorithm or its features, such as C=10. May be repeated.",
    ),
]
RESTORING_VALUE = "default"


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
    param: Params = None,
    fine_tune: Annotated[
        bool | None,
        typer.Option(
            "--fine-tune/--no-fine-tune",
            help="Adapt the encoder to your data. Slower, and needs the deep extra.",
        ),
    ] = None,
    tune: Tune = False,
    tune_seconds: TuneSeconds = None,
    report: Report = None,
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
    from training.algorithms import find_parameters
    from training.changes import changes_between, current_version

    check_model_name(name)
    chosen: dict[str, Any] = {"algorithm": algorithm, "encoder": encoder, "fine_tune": fine_tune}
    chosen = {key: value for key, value in chosen.items() if value is not None}
    if threshold is not None:
        chosen["threshold"] = _parse_threshold(threshold)
    seconds = tuning_seconds(tune, tune_seconds)
    store = Store(models)
    options = _merge_options(current_version(store, name), chosen, parse_params(param))
    find_parameters(options.algorithm, options.params)  # Refused before any data is read.
    examples = load_examples(data, reader)

    from training import pipeline
    from training.checks import summarise

    with store.training():
        if seconds is None:
            with show_progress() as progress:
                trained = pipeline.train(examples, options, store.encoders, progress)
            reported = trained.held_out
        else:
            fixed = parse_params(param).keys()
            trained, reported = train_and_tell(examples, options, seconds, fixed, store.encoders)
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
    if report:
        write_training_report(report, metadata, reported, trained.model)
    if name == DEFAULT_NAME:
        note_if_not_served(store, name)
    command = _activation_command(models, metadata)
    if held_back:
        raise DataError(
            f"Version {metadata.version} loses over a third of the intents, so it is staged and "
            f"not served. If that is what you meant, run: {command}"
        )
    if not activate:
        note(f"To serve it, run: {command}")
    elif current:
        note(f"To roll back, run: {_activation_command(models, current)}")


def parse_params(typed: list[str] | None) -> dict[str, str]:
    """Keys in one spelling, so that a new value replaces a stored one."""
    params = {}
    for pair in typed or []:
        key, _, value = map(str.strip, pair.partition("="))
        if not key or not value:
            raise OptionError(f"--param takes KEY=VALUE, such as C=10, but got {pair!r}.")
        params[key.replace("-", "_")] = value
    return params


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


def _merge_options(
    current: "Metadata | None", chosen: dict[str, Any], params: dict[str, str]
) -> "TrainingOptions":
    """What was typed, over what the current version was trained with, over the defaults."""
    from intentd.metadata import TrainingOptions

    if current is not None:
        stored = current.options.model_dump(exclude_defaults=True, exclude={"params"})
        # Parameters were chosen for one algorithm, and do not pass to another.
        same = chosen.get("algorithm", current.options.algorithm) == current.options.algorithm
        stored_params = current.options.params if same else {}
        kept = [f"{key} {value}" for key, value in stored.items() if key not in chosen]
        kept += [f"{key}={value}" for key, value in stored_params.items() if key not in params]
        if kept:
            note(f"Keeping the options of version {current.version}: {', '.join(kept)}.")
        chosen, params = stored | chosen, stored_params | params
    params = {key: value for key, value in params.items() if value != RESTORING_VALUE}
    return TrainingOptions(**chosen, params=params)


def _activation_command(models: Path, metadata: "Metadata") -> str:
    command = f"intentd models activate {metadata.name} {metadata.version}"
    return command if models == DEFAULT_MODELS else f"{command} --models {shlex.quote(str(models))}"
