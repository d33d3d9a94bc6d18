"""One reader for every file that holds labelled phrases."""

import gc
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path

from intentd.errors import DataError
from training.examples import Example
from training.labels import NONE, split_label
from training.reading.files import read_path
from training.reading.found import Found, intents_of, tidy
from training.reading.options import ReadOptions
from training.wording import listed, quoted

__all__ = ["Dataset", "ReadOptions", "read_examples"]

_NO_OPTIONS = ReadOptions()


@dataclass(frozen=True)
class Dataset:
    examples: list[Example]
    """In file order, duplicates included."""
    warnings: list[str] = field(default_factory=list)
    """What was skipped that may have been meant as examples."""
    notes: list[str] = field(default_factory=list)
    """What was left out as a matter of course, such as entities and titles."""
    empty_intents: dict[str, str] = field(default_factory=dict)
    """Intents that are named but have no examples, and where."""


def read_examples(paths: Sequence[Path], options: ReadOptions = _NO_OPTIONS) -> Dataset:
    """Read files, folders and zips in any supported format. Raises `DataError`."""
    found = Found(listed(map(str, paths)))
    for path in dict.fromkeys(paths):
        with _collector_paused():
            part = read_path(path, options)
        if not part.examples:
            part.warnings.append(f"{path}: no examples were found in it.")
        found.absorb(part)
    if not found.examples:
        cause = f" {found.warnings[0]}" if len(found.warnings) > len(paths) else ""
        raise DataError(
            f"{found.name}: no examples were found. Each needs a text and an intent; "
            f"check that the file or export includes the training phrases.{cause}"
        )

    if options.rename:
        _rename(found, options.rename)
    if entities := sorted(filter(None, found.entities)):
        names = listed(map(quoted, entities), most=50)
        found.notes.append(f"Entities are not learned. Their words were kept as text: {names}.")
    used = {name for example in found.examples for name in example.intents}
    empty = {name: place for name, place in found.declared.items() if name not in used}
    return Dataset(found.examples, found.warnings, found.notes, empty)


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Rows form no cycles, yet scanning them for cycles takes up to half of a large file's time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _rename(found: Found, rename: Mapping[str, str]) -> None:
    new = {
        "".join(intents_of([old])) or NONE: split_label(tidy(label))
        for old, label in rename.items()
    }

    def renamed(names: Iterable[str]) -> tuple[str, ...]:
        return intents_of(part for name in names for part in new.get(name, [name]))

    known = {name for e in found.examples for name in e.intents or [NONE]} | set(found.declared)
    for old in new:
        if old not in known:
            close = get_close_matches(old, sorted(known), n=1)
            hint = f" Did you mean {quoted(close[0])}?" if close else ""
            found.warnings.append(f"--rename: there is no intent {quoted(old)}.{hint}")
    found.examples = [
        Example(e.text, renamed(e.intents or [NONE]), e.place) for e in found.examples
    ]
    found.declared = {
        name: place for old, place in found.declared.items() for name in renamed([old])
    }
