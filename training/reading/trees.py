"""JSON and YAML as one kind of tree, whose values are the text that was typed and its line."""

from collections.abc import Iterator
from dataclasses import dataclass

from training.reading import limits
from training.wording import quoted

TOO_DEEP = f"it is nested deeper than the limit of {limits.NESTING} levels"


class ShapeError(Exception):
    """A value is not of the kind that its format has there. The caller adds the file's name."""

    def __init__(self, line: int, problem: str) -> None:
        super().__init__(problem)
        self.line = line


@dataclass(slots=True)
class Node:
    """A scalar, a list or a mapping. With none of the three it is missing, and reads as empty."""

    line: int
    scalar: str | None = None
    elements: "list[Node] | None" = None
    pairs: "list[tuple[str, Node]] | None" = None
    """Not a dict, in which a repeated key would drop examples unseen."""

    @property
    def missing(self) -> bool:
        return self.scalar is None and self.elements is None and self.pairs is None

    @property
    def text(self) -> str:
        if self.elements is not None or self.pairs is not None:
            raise ShapeError(
                self.line,
                "expected text, but found a list or a mapping. "
                'Put quotes around a phrase that contains ": " or starts with a symbol',
            )
        return self.scalar or ""

    @property
    def names(self) -> list[str]:
        return [key for key, _ in self.pairs or []]

    def unwrap(self, key: str) -> "Node":
        """The value under this key, for formats in which that wrapper is optional."""
        return self if self[key].missing else self[key]

    def __contains__(self, key: str) -> bool:
        return key in self.names

    def __iter__(self) -> "Iterator[Node]":
        if self.scalar or self.pairs:
            raise ShapeError(self.line, "expected a list")
        return iter(self.elements or [])

    def __getitem__(self, key: str) -> "Node":
        values = [value for name, value in self.pairs or [] if name == key]
        if len(values) < 2:
            return values[0] if values else Node(self.line)
        if any(value.elements is None for value in values):
            raise ShapeError(values[1].line, f"{quoted(key)} is given twice. Keep one")
        return Node(values[0].line, elements=[item for value in values for item in value])
