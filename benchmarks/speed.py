"""intentd beside its peers, in one run: the Speed tables of docs/benchmarks.md.

python -m benchmarks.speed DATA PEER_PYTHON [--work DIR] [--plot FILE.png]

PEER_PYTHON has benchmarks/peers/requirements.txt installed. Needs wrk and two idle cores.
"""

import argparse
import json
import random
import shutil
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from benchmarks.output import print_table
from benchmarks.processes import INTENTD, KEY, SERVER_CORE, Command, Load, run, serving
from training.encoders.choice import ENGLISH, MULTILINGUAL
from training.reading import read_examples

PEER = Path(__file__).parent / "peers" / "peer.py"
SECONDS, WARM_SECONDS, CONNECTIONS = 8, 2, 32
BATCH_SIZE, FILE_REPEATS, TRAININGS = 200, 20, 3
BANKING, FEW, RUSSIAN = "banking77/train", "banking77/train-10", "massive-ru/train"
TRANSFORMER = "sentence-transformers"


@dataclass(frozen=True)
class Served:
    accuracy: float
    busy: Load
    alone: Load
    start_seconds: float
    megabytes: float
    batch_rate: float
    """Texts a second: through /classify/batch for intentd, and in its own process for a peer."""


class Bench:
    def __init__(self, data: Path, python: Path, work: Path) -> None:
        self.data, self.peer, self.work = data, [python, PEER], work
        self.models = ["--models", work / "models"]

    def files(self, name: str) -> tuple[Path, Path]:
        training = self.data / f"{name}.csv"
        return training, training.with_name("test.csv")

    def texts(self, name: str) -> list[str]:
        """Shuffled, since test files are sorted by intent."""
        texts = [example.text for example in read_examples([self.files(name)[1]]).examples]
        return random.Random(0).sample(texts, len(texts))

    def measure(
        self, name: str, command: Callable[[int], Command], accuracy: float, batch_rate: float = 0
    ) -> Served:
        texts = self.texts(name)
        bodies = [{"text": text} for text in texts]
        with serving(command) as server:
            server.load(bodies, CONNECTIONS, WARM_SECONDS)
            busy, alone = (
                server.load(bodies, CONNECTIONS, SECONDS),
                server.load(bodies, 1, SECONDS // 2),
            )
            megabytes = server.megabytes()
            if not batch_rate:
                starts = range(0, len(texts) - BATCH_SIZE, BATCH_SIZE)
                batches = [{"texts": texts[at : at + BATCH_SIZE]} for at in starts]
                batch_rate = BATCH_SIZE * server.load(batches, 2, SECONDS, "/classify/batch").rate
        return Served(accuracy, busy, alone, server.start_seconds, megabytes, batch_rate)

    def train(self, name: str, encoder: str = "auto") -> tuple[list[object], float]:
        """The flags that name the new model, and the command's time."""
        flags = [*self.models, "--name", f"{name.replace('/', '.')}.{encoder}"]
        return flags, run(
            *INTENTD, "train", self.files(name)[0], *flags, "--encoder", encoder
        ).seconds

    def ours(self, name: str, encoder: str = "auto") -> Served:
        flags, _ = self.train(name, encoder)
        graded = run(*INTENTD, "evaluate", self.files(name)[1], *flags, "--json")
        alone = self.work / "served"  # A store of one model, as each peer has.
        shutil.rmtree(alone, ignore_errors=True)
        shutil.copytree(self.work / "models" / str(flags[-1]), alone / "default")
        (alone / "encoders").symlink_to((self.work / "models" / "encoders").absolute())
        return self.measure(
            name,
            lambda port: [*INTENTD, "serve", "--models", alone, "--port", port],
            json.loads(graded.output)["accuracy"],
        )

    def theirs(self, kind: str, name: str, encoder: str = ENGLISH) -> Served:
        (training, test), folder = self.files(name), self.work / kind / name
        if not any((folder / done).exists() for done in ("encoder.txt", "model.bin")):
            run(*self.peer, "train", kind, encoder, training, folder)
        tested = json.loads(run(*SERVER_CORE, *self.peer, "test", kind, folder, test).output)
        return self.measure(
            name,
            lambda port: [*self.peer, "serve", kind, folder, port, KEY],
            tested["accuracy"],
            tested["rate"],
        )

    def file_rate(self) -> float:
        """`classify --file --json` on one core, start-up included."""
        lines = [" ".join(text.split()) for text in self.texts(BANKING)] * FILE_REPEATS
        path = self.work / "lines.txt"
        path.write_text("\n".join(lines), encoding="utf-8")
        flags = [*self.models, "--name", f"{BANKING.replace('/', '.')}.auto", "--file", path]
        command = [*SERVER_CORE, *INTENTD, "classify", *flags, "--json"]
        return len(lines) / run(*command, keep_output=False).seconds

    def training_seconds(self, name: str) -> tuple[float, float]:
        """Ours and the script's, on every core, taking turns."""
        ours, theirs = [], []
        for _ in range(TRAININGS):
            shutil.rmtree(self.work / "models" / "encoders" / "cache", ignore_errors=True)
            ours.append(self.train(name)[1])
            script = [*self.peer, "train", TRANSFORMER, ENGLISH, self.files(name)[0]]
            theirs.append(run(*script, self.work / "timed").seconds)
        return median(ours), median(theirs)


def ratio(measure: str, ours: float, theirs: float, required: float) -> tuple[str, ...]:
    """A requirement above 1 is a floor, and one below 1 a ceiling."""
    found = ours / theirs
    met = found >= required if required > 1 else found <= required
    figures = (f"{value:,.0f}" if value >= 100 else f"{value:.3g}" for value in (ours, theirs))
    return measure, *figures, f"{found:.2f}x", f"{required:g}x", "yes" if met else "NO"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("peer_python", type=Path)
    parser.add_argument("--work", type=Path, help="keep the trained peers here")
    parser.add_argument("--plot", type=Path, help="draw accuracy against throughput")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(arguments.data, arguments.peer_python, arguments.work or Path(scratch))
        served = {
            "intentd": (default := bench.ours(BANKING)),
            "int8 ONNX": (onnx := bench.theirs("onnx", BANKING)),
            TRANSFORMER: (transformer := bench.theirs(TRANSFORMER, BANKING)),
            "intentd, no encoder": (lexical := bench.ours(BANKING, "none")),
            "fastText": (fasttext := bench.theirs("fasttext", BANKING)),
            "intentd, train-10": (few := bench.ours(FEW)),
            "int8 ONNX, train-10": (few_onnx := bench.theirs("onnx", FEW)),
            "intentd, massive-ru": (russian := bench.ours(RUSSIAN)),
            "int8 ONNX, massive-ru": (russian_onnx := bench.theirs("onnx", RUSSIAN, MULTILINGUAL)),
        }
        print_table(
            (
                "server",
                "accuracy, %",
                "requests/s",
                "p50 / p99, ms",
                "one client, ms",
                "start, s",
                "MB",
            ),
            (
                (
                    name,
                    f"{100 * one.accuracy:.1f}",
                    f"{one.busy.rate:,.0f}",
                    f"{one.busy.p50:.1f} / {one.busy.p99:.1f}",
                    f"{one.alone.p50:.2f} / {one.alone.p99:.2f}",
                    f"{one.start_seconds:.1f}",
                    f"{one.megabytes:.0f}",
                )
                for name, one in served.items()
            ),
        )

        def ratios() -> Iterator[tuple[str, ...]]:
            yield ratio("Requests/s, against int8 ONNX", default.busy.rate, onnx.busy.rate, 3)
            yield ratio("The same on train-10", few.busy.rate, few_onnx.busy.rate, 1.5)
            yield ratio("The same on massive-ru", russian.busy.rate, russian_onnx.busy.rate, 2)
            yield ratio(
                "Requests/s, no encoder, against fastText",
                lexical.busy.rate,
                fasttext.busy.rate,
                1.5,
            )
            yield ratio(
                "Median ms, one client, against int8 ONNX", default.alone.p50, onnx.alone.p50, 0.5
            )
            encode = transformer.batch_rate
            yield ratio("Texts/s, /classify/batch, against `encode`", default.batch_rate, encode, 8)
            yield ratio("Texts/s, classify --file, against `encode`", bench.file_rate(), encode, 8)
            yield ratio("Seconds to train on train", *bench.training_seconds(BANKING), 0.5)
            yield ratio("Seconds to train on train-10", *bench.training_seconds(FEW), 0.3)
            yield ratio("Seconds to start", default.start_seconds, transformer.start_seconds, 0.15)

        print_table(("measure", "intentd", "peer", "ratio", "required", "met"), ratios())
    if arguments.plot:
        from benchmarks.plots import draw_throughput

        points = {name: (one.busy.rate, one.accuracy) for name, one in list(served.items())[:5]}
        draw_throughput(points, arguments.plot)


if __name__ == "__main__":
    main()
