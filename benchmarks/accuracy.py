"""The Accuracy and Trust tables of docs/benchmarks.md, with default settings.

python -m benchmarks.accuracy DATA [--models DIR] [--plot FILE.png]

Each model is trained, stored, loaded again and asked through the path that serves.
"""

import argparse
import random
import tempfile
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path

from benchmarks.output import print_table
from intentd.metadata import TrainingOptions
from intentd.model import Model
from intentd.store import Store
from training.evaluation import Evaluation, evaluate
from training.examples import Example
from training.pipeline import train
from training.reading import read_examples

# The training file, and the accuracy that it must reach on the `test.csv` beside it.
ACCURACY = {
    "banking77/train-5": 82.0,
    "banking77/train-10": 87.0,
    "banking77/train": 93.8,
    "clinc150/train-10": 90.5,
    "clinc150/train": 96.0,
    "hint3-curekart/train": 85.5,
    "hint3-powerplay11/train": 66.6,
    "hwu20-ru/train": 87.0,
    "massive-ru/train-10": 63.0,
    "massive-ru/train": 85.4,
}
CALIBRATED = {
    "banking77/train": 0.035,
    "clinc150/train": 0.035,
    "banking77/train-10": 0.06,
    "clinc150/train-10": 0.06,
}
PAIRS = 2_000

Row = tuple[str, str, str, str]


def row(
    measure: str, value: float | None, required: float, digits: int = 1, most: bool = False
) -> Row:
    assert value is not None
    met = value <= required if most else value >= required
    bound = f"{'at most ' if most else ''}{required:g}"
    return measure, f"{value:.{digits + (not met)}f}", bound, "yes" if met else "NO"


def percent_row(measure: str, share: float | None, required: float, most: bool = False) -> Row:
    return row(measure, share and 100 * share, required, most=most)


def joined(examples: list[Example], word: str) -> list[Example]:
    """Random pairs of in-scope messages with different intents, as one message each."""
    draw, pairs = random.Random(0), []
    in_scope = [example for example in examples if example.intents]
    while len(pairs) < PAIRS:
        first, second = draw.sample(in_scope, 2)
        if first.intents != second.intents:
            pairs.append(
                Example(f"{first.text} {word} {second.text}", first.intents + second.intents)
            )
    return pairs


class Bench:
    def __init__(self, data: Path, store: Store) -> None:
        self.data, self.store = data, store
        self.model: Callable[[str], Model] = cache(self._model)
        self.tested: Callable[[str], Evaluation] = cache(self._tested)

    def examples(self, name: str) -> list[Example]:
        return read_examples([self.data / f"{name}.csv"]).examples

    def test_rows(self, name: str) -> list[Example]:
        return self.examples(f"{Path(name).parent}/test")

    def _model(self, name: str) -> Model:
        trained = train(self.examples(name), TrainingOptions(), self.store.encoders)
        return self.store.load(self.store.publish(name.replace("/", "."), trained.model).name)

    def _tested(self, name: str) -> Evaluation:
        return evaluate(self.model(name), self.test_rows(name))

    def accuracy(self) -> Iterator[tuple[str, ...]]:
        for name, required in ACCURACY.items():
            result = self.tested(name)
            yield *percent_row(name, result.accuracy, required), f"{result.encoder_share:.0%}"

    def trust(self) -> Iterator[Row]:
        for name, right, recall, f1 in (
            ("clinc150/train", 93.5, 85, 84),
            ("massive-ru-oos/train-30", 63, 75, None),
            ("banking77/train-10", 81, None, None),
        ):
            result = self.tested(name)
            yield percent_row(f"{name}: accepted and right", result.accepted_and_right, right)
            if recall and result.out_of_scope:
                yield percent_row(
                    f"{name}: out-of-scope recall", result.out_of_scope.recall, recall
                )
            if f1 and result.out_of_scope:
                yield percent_row(f"{name}: out-of-scope F1", result.out_of_scope.f1, f1)
        for name, required in (("hint3-curekart/train", 0.6), ("hint3-powerplay11/train", 0.45)):
            yield row(f"{name}: Matthews correlation", self.tested(name).matthews, required, 3)
        for name, most in CALIBRATED.items():
            error = self.tested(name).calibration_error
            yield row(f"{name}: calibration error", error, most, 3, most=True)
        large, small = "nlupp-banking/folds-2-19", "nlupp-banking/folds-0-1"
        for name, test, required in ((large, small, 89), (small, large, 77)):
            result = evaluate(self.model(name), self.examples(test))
            yield percent_row(f"{name}: micro F1", result.micro_f1, required)
        for name, word, required in (("clinc150/train", "and", 80), ("massive-ru/train", "и", 67)):
            both = evaluate(self.model(name), joined(self.test_rows(name), word))
            yield percent_row(f"{name}: two joined messages, exact set", both.exact_match, required)
            extra = self.tested(name).extra_intent_share
            yield percent_row(f"{name}: one message, a second intent", extra, 2, most=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--models", type=Path, help="keep encoders and embeddings here")
    parser.add_argument("--plot", type=Path, help="draw the reliability plot (needs matplotlib)")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(arguments.data, Store(arguments.models or Path(scratch)))
        header = ("intentd", "required", "met")
        print_table(("training set", *header, "needed the encoder"), bench.accuracy())
        print_table(("measure", *header), bench.trust())
        if arguments.plot:
            from benchmarks.plots import draw_reliability

            draw_reliability({name: bench.tested(name) for name in CALIBRATED}, arguments.plot)


if __name__ == "__main__":
    main()
