"""The checks that need no model: they count and compare rows and names."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from intentd.text import duplicate_key, normalise
from training.checks.findings import Finding
from training.examples import Example
from training.labels import join_label
from training.wording import counted, listed, quoted

Twins = defaultdict[str, list[Example]]
"""The rows that have the same words, by `duplicate_key`."""

FEW_EXAMPLES = 5
IMBALANCE_RATIO = 20
_CATCH_ALLS = {
    *("other", "outofscope", "oos", "fallback", "nlufallback", "nointent"),
    *("другое", "прочее"),
}


def rows_per_intent(examples: Sequence[Example]) -> dict[str, int]:
    """Before duplicates merge, by name."""
    return dict(sorted(Counter(name for row in examples for name in row.intents).items()))


def group_twins(examples: Sequence[Example]) -> Twins:
    twins: Twins = defaultdict(list)
    for example in examples:
        twins[duplicate_key(example.text)].append(example)
    return twins


def count_findings(examples: Sequence[Example], twins: Twins) -> Iterator[Finding]:
    first_places: dict[str, str] = {}
    for example in examples:
        for name in example.intents:
            first_places.setdefault(name, example.place)
    sizes = Counter(
        name for rows in twins.values() for name in {n for row in rows for n in row.intents}
    )
    yield from _too_few_intents(sizes)
    yield from (_repeat(rows) for rows in twins.values() if len(rows) > 1)
    yield from _names(first_places)
    yield from _tiny_intents(sizes, first_places)
    yield from _imbalance(sizes)


def _too_few_intents(sizes: Counter[str]) -> Iterator[Finding]:
    if not sizes:
        yield Finding("error", "no_intents", 'Every row is "none". Add examples of an intent.')
    elif len(sizes) == 1:
        (name,) = sizes
        message = f"{quoted(name)} is the only intent. If there are more, check the intent column."
        yield Finding("warning", "one_intent", message, intents=(name,))


def _repeat(rows: list[Example]) -> Finding:
    text, places = rows[0].text, tuple(row.place for row in rows)
    intents = tuple(dict.fromkeys(name for row in rows for name in row.intents))
    by_label = {frozenset(row.intents): row for row in reversed(rows)}
    if len(by_label) == 1:
        message = f"{quoted(text)} is there {len(rows):,} times: {_all(places)}."
        return Finding("note", "duplicate", message, places, intents, text)
    labels = " and ".join(
        f"{quoted(join_label(row.intents))} ({row.place})"
        for row in rows
        if by_label[frozenset(row.intents)] is row
    )
    message = f"{quoted(text)} is labelled {labels}. Keep one label, or write a+b for both."
    return Finding("warning", "conflict", message, places, intents, text)


def _names(first_places: dict[str, str]) -> Iterator[Finding]:
    spellings: defaultdict[str, list[str]] = defaultdict(list)
    for name in first_places:
        spellings[re.sub(r"[\s_.-]", "", normalise(name))].append(name)
    for key, names in spellings.items():
        places = tuple(first_places[name] for name in names)
        if len(names) > 1:
            shown = " and ".join(f"{quoted(name)} ({first_places[name]})" for name in names)
            message = (
                f"{shown} are separate intents that differ only by case or spacing. "
                f"To merge them, pass --rename {quoted(f'{names[1]}={names[0]}', 200)}."
            )
            yield Finding("warning", "similar_names", message, places, tuple(names))
        if key in _CATCH_ALLS:
            message = (
                f"{quoted(names[0])} is trained as an intent. If it means that no intent fits, "
                f"pass --rename {quoted(f'{names[0]}=none')}."
            )
            yield Finding("note", "catch_all", message, places, tuple(names))


def _tiny_intents(sizes: Counter[str], first_places: dict[str, str]) -> Iterator[Finding]:
    for name, place in first_places.items():
        if sizes[name] < FEW_EXAMPLES:
            message = (
                f"{place}: {quoted(name)} has only {counted(sizes[name], 'different example')}. "
                f"Write at least {FEW_EXAMPLES}."
            )
            yield Finding("warning", "tiny_intent", message, (place,), (name,))


def _imbalance(sizes: Counter[str]) -> Iterator[Finding]:
    largest = max(sorted(sizes), key=sizes.__getitem__, default="")
    small = sorted(name for name in sizes if sizes[name] * IMBALANCE_RATIO <= sizes[largest])
    if small:
        message = (
            f"{quoted(largest)} has {sizes[largest]:,} examples, at least {IMBALANCE_RATIO} times "
            f"as many as {listed(map(quoted, small))}. Add examples to the small intents."
        )
        yield Finding("warning", "imbalance", message, intents=(largest, *small))


def _all(places: Sequence[str]) -> str:
    return "; ".join(places[:5]) + ("; ..." if len(places) > 5 else "")
