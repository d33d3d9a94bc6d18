"""`intentd compare`."""

from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from cli.options import DEFAULT_MODELS, Json, Models
from cli.reading import Data, ReaderFlags, load_examples, reads_data
from cli.reporting import Report, write_report
from cli.terminal import note, print_json, print_table, printable, show_progress
from cli.train import parse_params
from cli.tuning import Tune, TuneSeconds, tuning_seconds
from intentd.errors import OptionError

if TYPE_CHECKING:
    from training.comparison import Comparison
    from training.sentences import Standing

_LEGEND = (
    "Ranges are 95% bootstrap intervals. Within noise: these rows cannot tell it from the best.",
    "Training leaves out tuning and encoding. Size leaves out the encoder. Latency is the mean.",
)


@reads_data
def compare(
    data: Data,
    reader: ReaderFlags,
    algorithms: Annotated[
        str | None,
        typer.Option("--algorithms", metavar="A,B", help="Such as kernel,svm.  [default: all]"),
    ] = None,
    test: Annotated[
        list[Path] | None,
        typer.Option("--test", metavar="FILE", help="Train on all the data, and score on this."),
    ] = None,
    folds: Annotated[
        int | None,
        typer.Option(
            "--folds",
            min=1,
            max=20,
            metavar="N",
            help="1 scores one fifth of the rows.  [default: 5, or 1 past 2,000 rows]",
        ),
    ] = None,
    encoder: Annotated[
        str,
        typer.Option("--encoder", metavar="auto|none|HUB_ID|DIR", help="The sentence encoder."),
    ] = "auto",
    param: Annotated[
        list[str] | None,
        typer.Option(
            "--param",
            metavar="[ALGORITHM.]KEY=VALUE",
            help="For one algorithm, or for all that have the key. May be repeated.",
        ),
    ] = None,
    tune: Tune = False,
    tune_seconds: TuneSeconds = None,
    report: Report = None,
    models: Models = DEFAULT_MODELS,
    as_json: Json = False,
) -> None:
    """Rank algorithms on the same folds. Publishes nothing."""
    from intentd.store import Store
    from training import comparison, sentences
    from training.lineup import line_up

    if test and folds:
        raise OptionError("--test and --folds both choose the rows to score. Give one of them.")
    seconds = tuning_seconds(tune, tune_seconds)
    lineup = line_up(algorithms, parse_params(param))
    examples = load_examples(data, reader)
    tested = load_examples(test, reader) if test else None
    plan = comparison.Plan(lineup, encoder, folds, tested, seconds)
    store = Store(models)
    with nullcontext() if encoder == "none" else store.training(), show_progress() as progress:
        result = comparison.compare(examples, plan, store.encoders, progress)

    best = result.ranking[0].evaluation
    skips = [f"Skipped {algorithm}: {reason}" for algorithm, reason in result.skipped.items()]
    for line in skips + [f"Warning: {warning}" for warning in sentences.warnings(best)]:
        note(line)
    standings = sentences.standings(result)
    if as_json:
        print_json(_as_json(result))
    else:
        _print_ranking(_setting(result), standings)
    if report:
        title, notes = "Algorithms compared", [*_LEGEND, *skips]
        write_report(report, title, _setting(result), best, result.best_model, standings, notes)


def _setting(result: "Comparison") -> str:
    from training.wording import counted

    rows = counted(result.ranking[0].evaluation.rows, "row")
    where = {0: "of the test data", 1: "held out"}.get(result.folds, f"in {result.folds} folds")
    return f"Every algorithm was scored on the same {rows} {where}, with encoder {result.encoder}."


def _print_ranking(setting: str, standings: "list[Standing]") -> None:
    header = [
        "algorithm",
        "accuracy",
        "macro F1",
        "training",
        "latency",
        "size",
        "against the best",
    ]
    rows = [
        [
            one.algorithm,
            *(f"{share.value:.1%} ({share.range})" for share in (one.accuracy, one.macro_f1)),
            *(one.training, one.latency, one.size, one.verdict, one.tuned),
        ]
        for one in standings
    ]
    print(printable(setting), end="\n\n")
    print_table([*header, "tuned" if standings[0].tuned else ""], rows)
    print("", *_LEGEND, sep="\n")


def _as_json(result: "Comparison") -> dict[str, Any]:
    best = result.ranking[0].evaluation
    shared = {"rows", "in_scope_rows", "unknown_intents", "rows_in_training"}
    left_out = shared | {"accuracy", "macro_f1", "per_intent", "encoder_share"}
    ranking = [
        {
            "algorithm": entry.algorithm,
            "accuracy": entry.accuracy.value,
            "accuracy_interval": [entry.accuracy.low, entry.accuracy.high],
            "macro_f1": entry.macro_f1.value,
            "macro_f1_interval": [entry.macro_f1.low, entry.macro_f1.high],
            "within_noise": entry.within_noise,
            **vars(entry.cost),
            **entry.evaluation.model_dump(exclude=left_out),
            "tuning": entry.searches,
        }
        for entry in result.ranking
    ]
    return {
        "folds": result.folds,
        "encoder": result.encoder,
        **best.model_dump(include=shared),
        "ranking": ranking,
        "skipped": result.skipped,
    }
