"""What is wrong with training data, for `check` in full and for `train` in brief."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from training.checks.counting import count_findings, group_twins, rows_per_intent
from training.checks.findings import LEVELS, Finding
from training.checks.scoring import score_findings
from training.examples import Example
from training.held_out import HeldOut
from training.reading import Dataset
from training.wording import quoted

__all__ = ["LEVELS", "Finding", "check_dataset", "rows_per_intent", "summarise"]

_SHOWN_PER_KIND = 3


def check_dataset(dataset: Dataset, held_out: HeldOut | None) -> list[Finding]:
    """Every finding, gravest first."""
    findings = [*_reading_findings(dataset), *_example_findings(dataset.examples, held_out)]
    kinds = list(dict.fromkeys(finding.kind for finding in findings))
    return sorted(findings, key=lambda f: (LEVELS.index(f.level), kinds.index(f.kind)))


def summarise(examples: Sequence[Example], held_out: HeldOut | None) -> list[str]:
    """Lines for `train`: the first few warnings of each kind, and how many more there are."""
    by_kind: defaultdict[str, list[Finding]] = defaultdict(list)
    for finding in _example_findings(examples, held_out):
        # The one note that changes the answers: --rename is easy to forget on a retrain.
        if finding.level != "note" or finding.kind == "catch_all":
            by_kind[finding.kind].append(finding)
    shown = [finding for same in by_kind.values() for finding in same[:_SHOWN_PER_KIND]]
    lines = [f"{'Note' if f.level == 'note' else 'Warning'}: {f.message}" for f in shown]
    more = [
        f"{kind.replace('_', ' ')} ({len(same) - _SHOWN_PER_KIND:,})"
        for kind, same in by_kind.items()
        if len(same) > _SHOWN_PER_KIND
    ]
    if more:
        lines.append(f"`intentd check` lists more of these: {', '.join(more)}.")
    return lines


def _example_findings(examples: Sequence[Example], held_out: HeldOut | None) -> Iterator[Finding]:
    twins = group_twins(examples)
    yield from count_findings(examples, twins)
    if held_out:
        yield from score_findings(held_out, twins)


def _reading_findings(dataset: Dataset) -> Iterator[Finding]:
    yield from (Finding("warning", "reading", message) for message in dataset.warnings)
    yield from (Finding("note", "left_out", message) for message in dataset.notes)
    for name, place in dataset.empty_intents.items():
        message = f"{place}: {quoted(name)} has no examples, so the model will not have it."
        yield Finding("warning", "empty_intent", message, (place,), (name,))
