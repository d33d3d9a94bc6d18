"""Each algorithm's accuracy and cost with `--encoder none`, as the tables of docs/algorithms.md.

python -m benchmarks.algorithms DATA              on banking77
python -m benchmarks.algorithms DATA --documents  on generated two-class documents
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import intentd
from training.algorithms import ALGORITHMS
from training.examples import Example
from training.reading import read_examples
from training.sheets import write_sheet

DOCUMENTS, TEST_DOCUMENTS, DOCUMENT_WORDS = 25_000, 1_000, 300
DISTINCT_WORDS, TELLING_WORDS, TELLING_SHARE = 100_000, 1_000, 0.015
SYLLABLES = [
    first + second for first in "bcdfghklmnprstvw" for second in ("a", "e", "i", "o", "un")
]
TIMED_TEXTS = 500


def write_documents(folder: Path) -> None:
    """Made-up words with Zipf's frequencies. A few words of each text lean towards its class."""
    draw = np.random.default_rng(0)
    sizes = np.log10(np.arange(DISTINCT_WORDS) + 10).astype(int)
    words = np.array(["".join(draw.choice(SYLLABLES, size)) for size in sizes], dtype=object)
    chances = 1 / np.arange(3, DISTINCT_WORDS + 3)
    leaning = chances[:TELLING_WORDS] / chances[:TELLING_WORDS].sum()
    for name, count in (("train", DOCUMENTS), ("test", TEST_DOCUMENTS)):
        shape, classes = (count, DOCUMENT_WORDS), np.arange(count) % 2
        usual = draw.choice(DISTINCT_WORDS, shape, p=chances / chances.sum())
        telling = 1_000 + 2 * draw.choice(TELLING_WORDS, shape, p=leaning) + classes[:, None]
        texts = words[np.where(draw.random(shape) < TELLING_SHARE, telling, usual)]
        rows = [(" ".join(text), ("ham", "spam")[row % 2]) for row, text in enumerate(texts)]
        with (folder / f"{name}.csv").open("w", encoding="utf-8", newline="") as file:
            write_sheet(file, ("text", "intent"), rows)


def measure(data: Path, test: list[Example], flags: list[str]) -> list[str]:
    """One row's cells, from the real command and the model that it stored."""
    with tempfile.TemporaryDirectory() as models, tempfile.TemporaryFile("w+") as errors:
        command = ["-m", "cli", "train", str(data), "--models", models, "--encoder", "none"]
        with subprocess.Popen(
            [sys.executable, *command, *flags], stdout=subprocess.DEVNULL, stderr=errors
        ) as training:
            _, status, usage = os.wait4(training.pid, 0)
        cost = [f"{usage.ru_utime + usage.ru_stime:.0f}", f"{usage.ru_maxrss / 2**20:.1f}"]
        if status:
            errors.seek(0)
            print(errors.read(), file=sys.stderr)
            return ["not trained", *cost, "", ""]
        model = intentd.load(models)
        size = sum(path.stat().st_size for path in Path(models).rglob("model.joblib"))
    answers = model.classify_many([example.text for example in test])
    right = [
        next(iter(answer.probabilities)) in example.intents
        for answer, example in zip(answers, test, strict=True)
    ]
    timed = test[:: -(-len(test) // TIMED_TEXTS)]
    started = time.process_time()
    for example in timed:
        model.classify(example.text)
    latency = (time.process_time() - started) / len(timed)
    return [f"{100 * np.mean(right):.1f}", *cost, f"{1000 * latency:.2f}", f"{size / 1e6:.1f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds banking77/")
    parser.add_argument("--documents", action="store_true")
    parser.add_argument("--algorithms", default=",".join(ALGORITHMS), metavar="A,B")
    parser.add_argument("--param", action="append", default=[], metavar="KEY=VALUE")
    arguments = parser.parse_args()
    params = [f"--param={pair}" for pair in arguments.param]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch) if arguments.documents else arguments.data / "banking77"
        if arguments.documents:
            write_documents(folder)
        test = read_examples([folder / "test.csv"]).examples
        print("| algorithm | accuracy, % | training, CPU s | memory, GB | answer, ms | model, MB |")
        print("|---|--:|--:|--:|--:|--:|")
        for name in arguments.algorithms.split(","):
            cells = measure(folder / "train.csv", test, ["--algorithm", name, *params])
            print(f"| `{name}` | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
