"""`intentd check` and `intentd convert`."""

import io
import sys
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cli.options import DEFAULT_MODELS, Json, Models
from cli.reading import Data, ReaderFlags, load_examples, read_dataset, reads_data
from cli.terminal import print_json, printable, show_progress

if TYPE_CHECKING:
    from training.examples import Example
    from training.held_out import HeldOut


@reads_data
def check(
    data: Data,
    reader: ReaderFlags,
    models: Models = DEFAULT_MODELS,
    encoder: Annotated[
        str,
        typer.Option(
            metavar="auto|none|HUB_ID|DIR",
            help="The sentence encoder that finds wrong labels. none needs no download.",
        ),
    ] = "auto",
    strict: Annotated[bool, typer.Option("--strict", help="Fail on warnings too.")] = False,
    as_json: Json = False,
) -> None:
    """List what is wrong with training data: conflicts, wrong labels, tiny intents and more."""
    from training.checks import LEVELS, check_dataset, rows_per_intent
    from training.wording import counted

    dataset = read_dataset(data, reader)
    intents = rows_per_intent(dataset.examples)
    held_out = _hold_out(dataset.examples, encoder, models) if len(intents) > 1 else None
    findings = check_dataset(dataset, held_out)
    levels = Counter(finding.level for finding in findings)

    if as_json:
        print_json({"rows": len(dataset.examples), "intents": intents, "findings": findings})
    else:
        for finding in findings:
            print(printable(f"{finding.level.capitalize()}: {finding.message}"))
        size = f"{counted(len(dataset.examples), 'row')}, {counted(len(intents), 'intent')}"
        print(f"{size}: {', '.join(counted(levels[level], level) for level in LEVELS)}.")
    if levels["error"] or (strict and levels["warning"]):
        raise typer.Exit(1)


@reads_data
def convert(
    data: Data,
    reader: ReaderFlags,
    bom: Annotated[
        bool, typer.Option("--bom", help="Start with the mark that tells Excel it is UTF-8.")
    ] = False,
) -> None:
    """Print examples from any supported format as text,intent CSV."""
    from training.labels import join_label
    from training.sheets import write_sheet

    examples = load_examples(data, reader)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # The same bytes whatever the locale and the platform.
        sys.stdout.reconfigure(encoding="utf-8-sig" if bom else "utf-8", newline="")
    rows = ((example.text, join_label(example.intents)) for example in examples)
    write_sheet(sys.stdout, ("text", "intent"), rows)


def _hold_out(examples: "list[Example]", encoder: str, models: Path) -> "HeldOut":
    from intentd.metadata import TrainingOptions
    from intentd.store import Store
    from training.pipeline import hold_out

    with show_progress() as progress:
        return hold_out(
            examples, TrainingOptions(encoder=encoder), Store(models).encoders, progress
        )
