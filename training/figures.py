"""An evaluation's figures and warnings in words, for the terminal and the report alike."""

from dataclasses import dataclass

from training.evaluation import Evaluation
from training.wording import counted, listed, quoted


@dataclass(frozen=True)
class Figure:
    name: str
    value: str
    meaning: str


def figures(evaluation: Evaluation) -> list[Figure]:
    """Those that the rows bear on, most important first."""
    outside = evaluation.out_of_scope
    shares = [
        ("Accuracy", evaluation.accuracy, "in-scope rows whose top intent is right"),
        ("Macro F1", evaluation.macro_f1, "the mean of the intents' F1"),
        ("Accepted and right", evaluation.accepted_and_right, "and reaches the threshold"),
        ("Micro F1", evaluation.micro_f1, "of all accepted intents"),
        ("Exact match", evaluation.exact_match, "rows given just their own intents"),
    ]
    if outside:
        shares += [
            ("Out-of-scope recall", outside.recall, "none rows given no intent"),
            ("Out-of-scope precision", outside.precision, "refusals that were none rows"),
            ("Out-of-scope F1", outside.f1, "of those two"),
        ]
    if evaluation.encoder_share:
        shares += [("Needed the encoder", evaluation.encoder_share, "the rest took the quick path")]
    plain = [
        ("Calibration error", evaluation.calibration_error, "confidence against hit rate"),
        ("Matthews correlation", evaluation.matthews, "with none as one more class"),
    ]
    return [
        Figure(name, format(value, form), meaning)
        for group, form in ((shares, ".1%"), (plain, ".3f"))
        for name, value, meaning in group
        if value is not None
    ]


def warnings(evaluation: Evaluation) -> list[str]:
    """What makes the figures mean something other than they seem to."""
    found = []
    if unknown := evaluation.unknown_intents:
        names = listed(f"{quoted(name)} ({counted(n, 'row')})" for name, n in unknown.items())
        found.append(
            f"The model lacks the {'intent' if len(unknown) == 1 else 'intents'} {names}, so those "
            "rows count as errors. If they are out of scope, pass --rename NAME=none."
        )
    if places := evaluation.rows_in_training:
        rest = evaluation.unseen_accuracy
        found.append(
            f"The model was trained on {len(places):,} of the "
            f"{counted(evaluation.rows, 'test row')}, which flatters it"
            + (f": {'; '.join(places[:3])}" if places[0] else "")
            + ("; and more." if len(places) > 3 and places[0] else ".")
            + ("" if rest is None else f" Accuracy on the other rows is {rest:.1%}.")
        )
    return found
