"""How many randomly swapped labels `intentd check` finds, and how many of its flags are swaps.

python -m benchmarks.label_noise DATA
"""

import argparse
import json
import random
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from statistics import mean

from training.examples import Example
from training.labels import join_label
from training.reading import read_examples
from training.sheets import write_sheet

SWAPPED_SHARE = 0.05


@dataclass(frozen=True)
class Result:
    found: float
    """Of the swapped rows, the share that is flagged."""
    precision: float
    """Of the flagged rows, the share that was swapped."""
    restored: float
    """Of the swapped rows that are flagged, the share with the old label as the suggestion."""


def swap(examples: list[Example], seed: int) -> dict[int, str]:
    """Another intent for a random few of the rows that have exactly one."""
    draw = random.Random(seed)
    names = sorted({name for example in examples for name in example.intents})
    single = [row for row, example in enumerate(examples) if len(example.intents) == 1]
    return {
        row: draw.choice([name for name in names if name not in examples[row].intents])
        for row in draw.sample(single, round(SWAPPED_SHARE * len(single)))
    }


def flagged_rows(rows: list[tuple[str, str]], flags: list[str]) -> dict[int, str]:
    """Each row that the real command calls a wrong label, with the intent that it suggests."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "swapped.csv")
        with path.open("w", encoding="utf-8", newline="") as file:
            write_sheet(file, ("text", "intent"), rows)
        row_at = {example.place: row for row, example in enumerate(read_examples([path]).examples)}
        command = [sys.executable, "-m", "cli", "check", str(path), "--json", *flags]
        report = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    return {
        row_at[place]: finding["suggested"]
        for finding in report["findings"]
        if finding["kind"] == "wrong_label"
        for place in finding["places"]
    }


def measure(examples: list[Example], seed: int, flags: list[str]) -> Result:
    swapped = swap(examples, seed)
    rows = [(e.text, swapped.get(row, join_label(e.intents))) for row, e in enumerate(examples)]
    flagged = flagged_rows(rows, flags)
    hits = flagged.keys() & swapped.keys()
    restored = sum(flagged[row] in examples[row].intents for row in hits)
    return Result(
        len(hits) / len(swapped), len(hits) / max(len(flagged), 1), restored / max(len(hits), 1)
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds the data sets")
    parser.add_argument("--file", default="banking77/train.csv", help="within that folder")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--encoder", default="auto")
    parser.add_argument("--models", default="models")
    args = parser.parse_args()

    examples = read_examples([args.data / args.file]).examples
    flags = ["--encoder", args.encoder, "--models", args.models]
    results = [measure(examples, seed, flags) for seed in range(args.seeds)]
    print(f"{args.file}, {len(examples):,} rows, {SWAPPED_SHARE:.0%} swapped, {args.seeds} seeds")
    for title, shares in (
        ("swapped rows that are flagged", [result.found for result in results]),
        ("flagged rows that were swapped", [result.precision for result in results]),
        ("found rows with the old label suggested", [result.restored for result in results]),
    ):
        print(f"{title}: {mean(shares):.1%} ({min(shares):.1%} to {max(shares):.1%})")


if __name__ == "__main__":
    main()
