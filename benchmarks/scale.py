"""intentd on large and unusual inputs: the last tables of docs/benchmarks.md.

python -m benchmarks.scale DATA [--work DIR]
"""

import argparse
import random
import shutil
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path
from statistics import median

import intentd
from benchmarks.output import print_table
from benchmarks.processes import INTENTD, run, serving
from training.evaluation import evaluate
from training.examples import Example
from training.reading import read_examples
from training.sheets import write_sheet

LARGE_ROWS, MANY_INTENTS, LINES, DOCUMENT_WORDS = 150_000, 1_000, 1_000_000, 2_000
SECONDS = 3


def enlarged(examples: list[Example], rows: int) -> list[Example]:
    """Distinct new rows, each the start of one example and the end of another of its intent."""
    draw, by_intent = random.Random(0), defaultdict(list)
    for example in examples:
        by_intent[example.intents].append(example.text.split())
    made = dict.fromkeys((example.text, example.intents) for example in examples)
    for intents in cycle(by_intent):
        if len(made) >= rows:
            break
        first, second = draw.sample(by_intent[intents], 2)
        head, tail = draw.randint(1, len(first)), draw.randrange(len(second))
        made[" ".join(first[:head] + second[tail:]), intents] = None
    return [Example(*key) for key in made]


def subdivided(examples: list[Example], intents: int) -> list[Example]:
    """Each intent's examples in alphabetical runs, each run an intent of its own."""
    ordered = sorted(examples, key=lambda example: (example.intents, example.text))
    size = len(ordered) // intents
    return [Example(one.text, (f"{row // size}",)) for row, one in enumerate(ordered)]


class Bench:
    def __init__(self, data: Path, work: Path) -> None:
        self.data, self.work, self.models = data, work, work / "models"

    def read(self, name: str) -> list[Example]:
        return read_examples([self.data / f"{name}.csv"]).examples

    def train(self, name: str, examples: list[Example], cached: bool = False) -> tuple[str, str]:
        """The command's seconds and peak gigabytes."""
        path = self.work / f"{name}.csv"
        with path.open("w", encoding="utf-8", newline="") as file:
            write_sheet(file, ("text", "intent"), ((one.text, *one.intents) for one in examples))
        if not cached:
            shutil.rmtree(self.models / "encoders" / "cache", ignore_errors=True)
        done = run(*INTENTD, "train", path, "--models", self.models, "--name", name)
        return f"{done.seconds:.1f}", f"{done.megabytes / 1024:.1f}"

    def training(self) -> Iterator[tuple[str, ...]]:
        clinc, russian = self.read("clinc150/train"), self.read("massive-ru/train")
        for name, examples in (("clinc", clinc), ("russian", russian)):  # Prepares both encoders.
            self.train(f"{name}-start", examples[:200])
        edited = [*clinc, Example("one more phrase", clinc[0].intents)]
        for label, name, examples, test in (
            ("clinc150, 15,000 rows", "clinc", clinc, "clinc150/test"),
            ("the same with one row added", "clinc", edited, "clinc150/test"),
            ("enlarged to 150,000 rows", "large", enlarged(clinc, LARGE_ROWS), "clinc150/test"),
            ("split into 1,000 intents", "many", subdivided(clinc, MANY_INTENTS), None),
            ("massive-ru, 11,514 rows", "russian", russian, "massive-ru/test"),
        ):
            cost = self.train(name, examples, cached=examples is edited)
            accuracy = test and evaluate(intentd.load(self.models, name), self.read(test)).accuracy
            yield label, *cost, f"{100 * accuracy:.1f}" if accuracy else ""

    def answering(self) -> Iterator[tuple[str, ...]]:
        draw = random.Random(0)
        english, russian = (
            draw.sample([one.text for one in self.read(f"{name}/test")], 2_000)
            for name in ("clinc150", "massive-ru")
        )
        documents = [
            " ".join(". ".join(draw.sample(english, 400)).split()[:DOCUMENT_WORDS])
            for _ in range(20)
        ]
        with serving(
            lambda port: [*INTENTD, "serve", "--models", self.models, "--port", port]
        ) as server:
            for label, name, texts, explain in (
                ("clinc150", "clinc", english, False),
                ("massive-ru", "russian", russian, False),
                ("1,000 intents", "many", english, False),
                ("2,000-word messages", "clinc", documents, False),
                ("clinc150 with `explain`", "clinc", english[:200], True),
            ):
                model, options = intentd.load(self.models, name), intentd.Options(explain=explain)
                seconds = []
                for text in texts:
                    started = time.perf_counter()
                    model.classify(text, options)
                    seconds.append(time.perf_counter() - started)
                bodies = [{"model": name, "text": text, "explain": explain} for text in texts]
                load = server.load(bodies, 1, SECONDS)
                yield label, f"{1000 * median(seconds):.2f}", f"{load.p50:.2f} / {load.p99:.1f}"

    def commands(self) -> Iterator[tuple[str, ...]]:
        flags = ["--models", self.models, "--name", "clinc"]
        lexical = ["--models", self.models, "--name", "lexical"]
        run(*INTENTD, "train", self.work / "clinc.csv", *lexical, "--encoder", "none")
        texts = [one.text for one in self.read("clinc150/test")]
        commands: dict[str, list[object]] = {
            "`--help`": ["--help"],
            "`classify TEXT`": ["classify", "hi", *flags],
        }
        for count in (LINES // 20, LINES):
            path = self.work / f"{count}.txt"
            path.write_text("\n".join(islice(cycle(texts), count)), encoding="utf-8")
            label = f"`classify --file`, {count:,} lines, no encoder"
            commands[label] = ["classify", "--file", path, *lexical]
        for label, arguments in commands.items():
            done = run(*INTENTD, *arguments, keep_output=False)
            yield label, f"{done.seconds:.2f}", f"{done.megabytes:.0f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--work", type=Path, help="keep the models here")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(arguments.data, arguments.work or Path(scratch))
        print_table(("training on", "seconds", "peak GB", "accuracy, %"), bench.training())
        print_table(("answering", "Python, median ms", "HTTP p50 / p99, ms"), bench.answering())
        print_table(("command", "seconds", "peak MB"), bench.commands())


if __name__ == "__main__":
    main()
