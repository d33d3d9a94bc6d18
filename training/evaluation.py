"""How a model's answers compare with the labels. docs/evaluation.md defines each figure."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np
from pydantic import BaseModel, Field, InstanceOf

from intentd.answer import Options
from intentd.arrays import Flags, Floats, Ints
from intentd.errors import DataError
from intentd.metadata import IntentMetrics
from intentd.model import Model
from training import metrics
from training.examples import Example
from training.features import Progress, silent
from training.rows import target_matrix
from training.wording import listed, quoted

# An answer holds a dictionary of every intent, so answers are turned into rows this many at a time.
ANSWERED_AT_ONCE = 500


@dataclass(frozen=True)
class Marks:
    """Labelled rows, and the probabilities that they got."""

    intents: list[str]
    """The model's own, then any that only the labels name."""
    examples: Sequence[Example]
    probabilities: Floats
    """[examples, intents]"""
    targets: Flags
    threshold: float | Floats
    """[examples, 1] where the rows were answered by different models."""

    @property
    def in_scope(self) -> Flags:
        return np.asarray(self.targets.any(axis=1))

    @property
    def accepted(self) -> Flags:
        """[examples, intents]"""
        return self.probabilities >= self.threshold

    @property
    def answered(self) -> Flags:
        return np.asarray(self.accepted.any(axis=1))

    @property
    def top_is_right(self) -> Flags:
        return metrics.top_is_right(self.probabilities, self.targets)

    @property
    def predicted(self) -> Flags:
        return metrics.predictions(self.probabilities, self.targets, self.threshold)

    @property
    def exact(self) -> Flags:
        return np.asarray((self.accepted == self.targets).all(axis=1))


class OutOfScope(BaseModel, frozen=True):
    """Answering with no intent, as a way to find the rows labelled `none`."""

    rows: int
    recall: float
    precision: float
    f1: float


class Evaluation(BaseModel, frozen=True):
    """A figure is None when no row bears on it."""

    rows: int
    in_scope_rows: int
    threshold: float
    accuracy: float | None
    """In-scope rows whose top intent is one of their own, accepted or not."""
    macro_f1: float | None
    calibration_error: float | None
    accepted_and_right: float | None
    """In-scope rows whose top intent is one of their own, and reaches the threshold."""
    micro_f1: float | None
    """Of the accepted intents, over all rows."""
    exact_match: float | None
    """Rows whose accepted intents are exactly their own."""
    extra_intent_share: float | None
    """Rows with one intent that were given more than one."""
    matthews: float | None
    """Between the label and the answer's `intent`, with `none` as one more class."""
    out_of_scope: OutOfScope | None
    per_intent: dict[str, IntentMetrics]
    """`examples` counts the rows that were scored here."""
    unknown_intents: dict[str, int]
    """Labels that the model lacks, with their rows. Each such row counts against it."""
    encoder_share: float | None = None
    rows_in_training: list[str] = []
    """The place of each row that the model was trained on."""
    unseen_accuracy: float | None = None
    """`accuracy` without those rows."""
    marks: InstanceOf[Marks] = Field(exclude=True, repr=False)


def evaluate(
    model: Model,
    examples: Sequence[Example],
    threshold: float | None = None,
    progress: Progress = silent,
) -> Evaluation:
    """Score the examples as the server would, at the model's own threshold unless given one."""
    model.validate(Options(threshold=threshold))
    intents = model.metadata.intents
    check_labels(intents, examples)
    texts = [example.text for example in examples]
    probabilities = probabilities_of(model, texts, progress)
    threshold = model.metadata.threshold if threshold is None else threshold
    graded = grade(intents, examples, probabilities, threshold)
    graded = graded.model_copy(update={"encoder_share": encoder_share(model, texts)})
    return with_overlap(graded, model.trained_on(texts))


def encoder_share(model: Model, texts: Sequence[str]) -> float:
    """The share of the texts that the first stage leaves unsettled."""
    if not model.metadata.encoder:
        return 0.0
    starts = range(0, len(texts), ANSWERED_AT_ONCE)
    batches = (model.skim(texts[start : start + ANSWERED_AT_ONCE]) for start in starts)
    return sum(not scored.settled for batch in batches for scored in batch) / len(texts)


def with_overlap(graded: Evaluation, seen: Flags) -> Evaluation:
    """`seen` flags the rows that the model was trained on."""
    marks = graded.marks
    places = [example.place for example in compress(marks.examples, seen)]
    rest = share(marks.top_is_right[marks.in_scope & ~seen])
    return graded.model_copy(update={"rows_in_training": places, "unseen_accuracy": rest})


def check_labels(intents: Sequence[str], examples: Sequence[Example]) -> None:
    if not examples:
        raise DataError("There are no test rows. Give a file of phrases with their intents.")
    labels = {name for example in examples for name in example.intents}
    if labels and labels.isdisjoint(intents):
        raise DataError(
            f"The test rows are labelled {listed(map(quoted, sorted(labels)), 5)}, and the model "
            f"knows none of those: it has {listed(map(quoted, intents), 5)}. Choose the matching "
            "model or data, or map the labels with --rename OLD=NEW."
        )


def probabilities_of(model: Model, texts: Sequence[str], progress: Progress = silent) -> Floats:
    """[texts, intents], from the answers that a client gets."""
    intents = model.metadata.intents
    table = np.zeros((len(texts), len(intents)))
    for start in range(0, len(texts), ANSWERED_AT_ONCE):
        progress("Classifying", start, len(texts))
        answers = model.classify_many(texts[start : start + ANSWERED_AT_ONCE])
        for row, answer in zip(table[start:], answers, strict=False):
            row[:] = [answer.probabilities[name] for name in intents]
            # Answers are rounded after they are ordered, so the first one listed wins a tie.
            first = intents.index(next(iter(answer.probabilities)))
            row[first] = np.nextafter(row[first], 2)
    return table


def grade(
    intents: Sequence[str],
    examples: Sequence[Example],
    probabilities: Floats,
    threshold: float | Floats,
) -> Evaluation:
    """`probabilities` is [examples, intents], from any source that did not see the examples."""
    unknown = sorted({name for example in examples for name in example.intents} - set(intents))
    names = [*intents, *unknown]
    targets = target_matrix([example.intents for example in examples], names)
    # Below every threshold, even 0: no answer can hold an intent that the model lacks.
    padded = np.pad(probabilities, ((0, 0), (0, len(unknown))), constant_values=-1)
    marks = Marks(names, examples, padded, targets, threshold)
    accepted, counts = marks.accepted, targets.sum(axis=0).tolist()
    per_intent = metrics.per_intent(names, counts, marks.predicted, targets)
    named = int(accepted.sum() + targets.sum())
    return Evaluation(
        rows=len(examples),
        in_scope_rows=int(marks.in_scope.sum()),
        threshold=float(np.median(threshold)),
        accuracy=metrics.accuracy(padded, targets),
        macro_f1=metrics.macro_f1(per_intent),
        calibration_error=metrics.calibration_error(padded, targets),
        accepted_and_right=share((marks.top_is_right & marks.answered)[marks.in_scope]),
        micro_f1=2 * int((accepted & targets).sum()) / named if named else None,
        exact_match=share(marks.exact),
        extra_intent_share=share(accepted[targets.sum(axis=1) == 1].sum(axis=1) > 1),
        matthews=matthews(*classes(marks)),
        out_of_scope=out_of_scope(marks),
        per_intent=per_intent,
        unknown_intents=dict(zip(unknown, counts[len(intents) :], strict=True)),
        marks=marks,
    )


def share(flags: Flags) -> float | None:
    return float(flags.mean()) if len(flags) else None


def out_of_scope(marks: Marks) -> OutOfScope | None:
    outside, refused = ~marks.in_scope, ~marks.answered
    rows, refusals, caught = (int(one.sum()) for one in (outside, refused, outside & refused))
    if not rows:
        return None
    return OutOfScope(
        rows=rows,
        recall=caught / rows,
        precision=caught / max(refusals, 1),
        f1=2 * caught / (rows + refusals),
    )


def classes(marks: Marks) -> tuple[Ints, Ints]:
    """Each row's label and answer as one column, where the column after the last is `none`.

    Of a row's several intents, the most probable is its label.
    """
    none = len(marks.intents)
    labels = np.where(marks.targets, marks.probabilities, -np.inf).argmax(axis=1)
    answers = marks.probabilities.argmax(axis=1)
    return np.where(marks.in_scope, labels, none), np.where(marks.answered, answers, none)


def matthews(labels: Ints, answers: Ints) -> float | None:
    rows, size = len(labels), int(max(labels.max(initial=0), answers.max(initial=0))) + 1
    wanted, given = (np.bincount(one, minlength=size).astype(float) for one in (labels, answers))
    spread = (rows**2 - wanted @ wanted) * (rows**2 - given @ given)
    agreement = (labels == answers).sum() * rows - wanted @ given
    return float(agreement / spread**0.5) if spread else None
