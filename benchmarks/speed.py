"""intentd beside its peers, in one run: the Speed tables of docs/benchmarks.md.

python -m benchmarks.speed DATA PEER_PYTHON [--work DIR] [--plot FILE.png]

PEER_PYTHON has benchmarks/peers/requirements.txt installed. Needs wrk and two idle cores.
"""

import argparse
import json
import random
import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import astuple, dataclass, field
from pathlib import Path
from statistics import median

from benchmarks.output import print_table
from benchmarks.processes import INTENTD, KEY, SERVER_CORE, Command, Load, run, serving
from training.encoders.choice import ENGLISH, MULTILINGUAL
from training.reading import read_examples

PEER = Path(__file__).parent / "peers" / "peer.py"
ROUNDS, SECONDS, CONNECTIONS = 7, 2, 32
BATCH_SIZE, FILE_REPEATS, REPEATS = 200, 8, 3
BANKING, FEW, RUSSIAN = "banking77/train", "banking77/train-10", "massive-ru/train"
TRANSFORMER = "sentence-transformers"
SERVER_COLUMNS = (
    "server",
    "accuracy, %",
    "requests/s",
    "p50 / p99, ms",
    "one client, p50 / p99",
    "start, s",
    "MB",
)


@dataclass
class Entrant:
    """A trained classifier, and what each round measured of it."""

    data: str
    command: Callable[[int], Command]
    accuracy: float
    busy: list[Load] = field(default_factory=list)
    alone: list[Load] = field(default_factory=list)
    starts: list[float] = field(default_factory=list)
    megabytes: float = 0

    def cells(self) -> tuple[str, ...]:
        busy, alone = typical(self.busy), typical(self.alone)
        return (
            f"{100 * self.accuracy:.1f}",
            f"{busy.rate:,.0f}",
            f"{busy.p50:.1f} / {busy.p99:.1f}",
            f"{alone.p50:.2f} / {alone.p99:.1f}",
            f"{median(self.starts):.1f}",
            f"{self.megabytes:.0f}",
        )

    @property
    def rates(self) -> list[float]:
        return [load.rate for load in self.busy]

    @property
    def latencies(self) -> list[float]:
        return [load.p50 for load in self.alone]


def typical(loads: list[Load]) -> Load:
    return Load(*map(median, zip(*map(astuple, loads), strict=True)))


class Bench:
    def __init__(self, data: Path, python: Path, work: Path) -> None:
        self.data, self.peer, self.work = data, [python, PEER], work
        self.models = ["--models", work / "models"]

    def files(self, name: str) -> tuple[Path, Path]:
        training = self.data / f"{name}.csv"
        return training, training.with_name("test.csv")

    def texts(self, name: str, seed: int = 0) -> list[str]:
        """Shuffled, since test files are sorted by intent."""
        texts = [example.text for example in read_examples([self.files(name)[1]]).examples]
        return random.Random(seed).sample(texts, len(texts))

    def flags(self, name: str, encoder: str = "auto") -> list[object]:
        return [*self.models, "--name", f"{name.replace('/', '.')}.{encoder}"]

    def train(self, name: str, encoder: str = "auto") -> float:
        flags = [*self.flags(name, encoder), "--encoder", encoder]
        return run(*INTENTD, "train", self.files(name)[0], *flags).seconds

    def ours(self, name: str, encoder: str = "auto") -> Entrant:
        self.train(name, encoder)
        flags = self.flags(name, encoder)
        graded = run(*INTENTD, "evaluate", self.files(name)[1], *flags, "--json")
        alone = self.work / "served" / str(flags[-1])  # A store of one model, as each peer has.
        shutil.rmtree(alone, ignore_errors=True)
        shutil.copytree(self.work / "models" / alone.name, alone / "default")
        (alone / "encoders").symlink_to((self.work / "models" / "encoders").absolute())
        return Entrant(
            name,
            lambda port: [*INTENTD, "serve", "--models", alone, "--port", port],
            json.loads(graded.output)["accuracy"],
        )

    def theirs(self, kind: str, name: str, encoder: str = ENGLISH) -> Entrant:
        (training, test), folder = self.files(name), self.work / kind / name
        if not (tested := folder / "tested.json").exists():
            run(*self.peer, "train", kind, encoder, training, folder)
            tested.write_text(run(*self.peer, "test", kind, folder, test).output)
        return Entrant(
            name,
            lambda port: [*self.peer, "serve", kind, folder, port, KEY],
            json.loads(tested.read_text())["accuracy"],
        )

    def race(self, entrants: Sequence[Entrant]) -> None:
        """Servers take short turns, so that a machine whose speed drifts treats them alike."""
        for _ in range(REPEATS):
            for entrant in entrants:
                with serving(entrant.command) as server:
                    entrant.starts.append(server.start_seconds)
        with ExitStack() as stack:
            servers = [stack.enter_context(serving(entrant.command)) for entrant in entrants]
            for turn in range(-1, ROUNDS):  # The first only warms up.
                bodies = [{"text": text} for text in self.texts(entrants[0].data, seed=turn)]
                for entrant, server in zip(entrants, servers, strict=True):
                    busy = server.load(bodies, CONNECTIONS, SECONDS)
                    server.catch_up()
                    if turn < 0:
                        continue
                    entrant.busy.append(busy)
                    entrant.alone.append(server.load(bodies, 1, 1))
                    entrant.megabytes = server.megabytes()

    def bulk_rates(self, ours: Entrant) -> list[list[float]]:
        """Texts a second on one core: `encode`, /classify/batch and `classify --file`."""
        texts, folder = self.texts(BANKING), self.work / TRANSFORMER / BANKING
        starts = range(0, len(texts) - BATCH_SIZE, BATCH_SIZE)
        batches = [{"texts": texts[at : at + BATCH_SIZE]} for at in starts]
        encode = [*SERVER_CORE, *self.peer, "test", TRANSFORMER, folder, self.files(BANKING)[1]]
        rounds = []
        with serving(ours.command) as server:
            for _ in range(REPEATS):
                theirs = json.loads(run(*encode).output)["rate"]
                batch = BATCH_SIZE * server.load(batches, 1, 4 * SECONDS, "/classify/batch").rate
                rounds.append((theirs, batch, self.file_rate()))
        return list(map(list, zip(*rounds, strict=True)))

    def file_rate(self) -> float:
        """`classify --file --json` on one core, start-up included."""
        lines = [" ".join(text.split()) for text in self.texts(BANKING)] * FILE_REPEATS
        path = self.work / "lines.txt"
        path.write_text("\n".join(lines), encoding="utf-8")
        flags = [*self.flags(BANKING), "--file", path, "--json"]
        return (
            len(lines) / run(*SERVER_CORE, *INTENTD, "classify", *flags, keep_output=False).seconds
        )

    def training_seconds(self, name: str) -> tuple[list[float], list[float]]:
        """Ours and the script's, on every core, taking turns."""
        ours, theirs = [], []
        for _ in range(REPEATS):
            shutil.rmtree(self.work / "models" / "encoders" / "cache", ignore_errors=True)
            ours.append(self.train(name))
            script = [*self.peer, "train", TRANSFORMER, ENGLISH, self.files(name)[0]]
            theirs.append(run(*script, self.work / "timed").seconds)
        return ours, theirs


def ratio(measure: str, ours: list[float], theirs: list[float], required: float) -> tuple[str, ...]:
    """The median of the rounds' ratios. A requirement above 1 is a floor, else a ceiling."""
    ratios = [one / other for one, other in zip(ours, theirs, strict=True)]
    found = median(ratios)
    met = found >= required if required > 1 else found <= required
    figures = (
        f"{value:,.0f}" if value >= 100 else f"{value:.3g}" for value in map(median, (ours, theirs))
    )
    spread = f"{min(ratios):.2f}–{max(ratios):.2f}"
    return measure, *figures, f"{found:.2f}x", spread, f"{required:g}x", "yes" if met else "NO"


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
        for name in (BANKING, FEW, RUSSIAN):
            bench.race([entrant for entrant in served.values() if entrant.data == name])
        print_table(SERVER_COLUMNS, ((name, *one.cells()) for name, one in served.items()))

        def ratios() -> Iterator[tuple[str, ...]]:
            yield ratio("Requests/s, against int8 ONNX", default.rates, onnx.rates, 3)
            yield ratio("The same on train-10", few.rates, few_onnx.rates, 1.5)
            yield ratio("The same on massive-ru", russian.rates, russian_onnx.rates, 2)
            yield ratio(
                "Requests/s, no encoder, against fastText", lexical.rates, fasttext.rates, 1.5
            )
            yield ratio(
                "Median ms, one client, against int8 ONNX", default.latencies, onnx.latencies, 0.5
            )
            yield ratio(
                "Seconds to start, against sentence-transformers",
                default.starts,
                transformer.starts,
                0.15,
            )
            encode, batch, file = bench.bulk_rates(default)
            yield ratio("Texts/s, `/classify/batch`, against `encode`", batch, encode, 8)
            yield ratio("Texts/s, `classify --file`, against `encode`", file, encode, 8)
            yield ratio(
                "Seconds to train, against the script", *bench.training_seconds(BANKING), 0.5
            )
            yield ratio("The same on train-10", *bench.training_seconds(FEW), 0.3)

        print_table(("measure", "intentd", "peer", "ratio", "range", "required", "met"), ratios())
    if arguments.plot:
        from benchmarks.plots import draw_throughput

        points = {
            name: (median(one.rates), one.accuracy)
            for name, one in served.items()
            if one.data == BANKING
        }
        draw_throughput(points, arguments.plot)


if __name__ == "__main__":
    main()
