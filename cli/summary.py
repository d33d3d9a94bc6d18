"""What `intentd train` prints about the version that it published."""

from pathlib import Path

from cli.terminal import percent, print_table, printable
from intentd.metadata import Metadata
from training.changes import Changes
from training.wording import counted, listed

_WEAKEST_SHOWN = 5


def print_summary(metadata: Metadata, changes: Changes | None, folder: Path, active: bool) -> None:
    metrics = metadata.metrics
    print(
        f"Trained on {counted(metrics.rows, 'example')} "
        f"of {counted(len(metadata.intents), 'intent')} in {metadata.training_seconds:.1f} s."
    )
    print(
        f"Algorithm {metadata.options.algorithm}, encoder {printable(metadata.encoder_name)}, "
        f"threshold {metadata.threshold:.2f}.\n"
    )
    if metrics.accuracy is None:
        print("Held-out accuracy: unknown, since no intent has enough examples to hold one out.")
    else:
        print(
            f"Held-out accuracy: {percent(metrics.accuracy)} "
            f"(macro F1 {percent(metrics.macro_f1)}, {metrics.held_out_rows:,} examples)\n"
            "Each example was scored by a model that saw neither it nor its near-duplicates.\n"
            "Real messages vary more than examples do, so expect less on traffic."
        )
    _print_weakest(metadata)
    if changes:
        _print_changes(changes)
    verb = "Published" if active else "Staged"
    print(f"\n{verb} {metadata.name} version {metadata.version} in {printable(str(folder))}")


def _print_weakest(metadata: Metadata) -> None:
    flawed = sorted(
        (figures.f1, intent, figures)
        for intent, figures in metadata.per_intent.items()
        if figures.f1 is not None and figures.f1 < 1
    )
    rows = [
        [
            intent,
            figures.examples,
            *map(percent, (figures.precision, figures.recall, f1)),
            ", ".join(f"{other} ({n})" for other, n in list(figures.confused_with.items())[:3]),
        ]
        for f1, intent, figures in flawed[:_WEAKEST_SHOWN]
    ]
    if rows:
        print("\nWeakest intents:")
        print_table(["intent", "examples", "precision", "recall", "F1", "mistaken for"], rows, "  ")


def _print_changes(changes: Changes) -> None:
    lines = [] if changes.data_changed else ["the same examples"]
    for verb, intents in (("added", changes.added_intents), ("removed", changes.removed_intents)):
        if intents:
            lines.append(f"intents {verb}: {listed(intents, most=20)}")
    for option, values in changes.options.items():
        lines.append(f"{option}: " + " -> ".join("auto" if v is None else str(v) for v in values))
    lines.append("held-out accuracy: " + " -> ".join(map(percent, changes.accuracy)))
    print(f"\nSince version {changes.since_version}:")
    for line in lines:
        print(f"  {printable(line)}")
