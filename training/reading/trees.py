"""JSON and YAML as one kind of tree, whose values are the text that was typed and its line."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import yaml

from intentd.errors import DataError
from training.reading import limits
from training.reading.source import Source
from training.wording import quoted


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


_TOO_DEEP = f"it is nested deeper than the limit of {limits.NESTING} levels"

_JSON_TOKEN = re.compile(
    r"""(?P<string>"(?:[^"\\]++|\\.)*+(?:"|\\?\Z))
      | (?P<word>-?\d[\d.eE+-]*+|true|false)
      | (?P<absent>NaN)
      | //[^\n]*+ | /\*.*?(?:\*/|\Z) | ,(?=\s*+[\]}])""",
    re.VERBOSE | re.DOTALL,
)
_BETWEEN_VALUES = re.compile(r"[\s,]*")


def parse_json(source: Source) -> list[Node]:
    """Every top-level value, so JSON Lines too. Comments and trailing commas are allowed."""
    text = _with_line_numbers(source.text)
    decoder = json.JSONDecoder(object_pairs_hook=tuple)
    values: list[Node] = []
    position = 0
    try:
        while (gap := _BETWEEN_VALUES.match(text, position)) and gap.end() < len(text):
            value, position = decoder.raw_decode(text, gap.end())
            values.append(_json_node(value, values[-1].line if values else 1, depth=0))
    except json.JSONDecodeError as error:
        problem = error.msg.removesuffix(" at").removesuffix(" starting")
        raise DataError(f"{source.place(error.lineno)}: not valid JSON: {problem}.") from None
    except RecursionError:
        raise DataError(f"{source.name}: {_TOO_DEEP}.") from None
    return values


def _with_line_numbers(text: str) -> str:
    """Rewrite each scalar as the string `LINE:value`, as the JSON parser keeps no positions."""
    line, counted_to = 1, 0

    def rewrite(token: re.Match[str]) -> str:
        nonlocal line, counted_to
        line += text.count("\n", counted_to, token.start())
        counted_to = token.start()
        if token["string"]:
            return f'"{line}:{token[0][1:]}'
        if token["word"]:
            return f'"{line}:{token[0]}"'
        return "null" if token["absent"] else "\n" * token[0].count("\n")

    return _JSON_TOKEN.sub(rewrite, text)


def _json_node(value: Any, line: int, depth: int) -> Node:
    if depth > limits.NESTING:
        raise ShapeError(line, _TOO_DEEP)
    if isinstance(value, str):
        number, _, text = value.partition(":")
        return Node(int(number), text)
    if isinstance(value, list):
        elements = [_json_node(element, line, depth + 1) for element in value]
        return Node(elements[0].line if elements else line, elements=elements)
    if isinstance(value, tuple):
        keyed = [(_json_node(key, line, depth), item) for key, item in value]
        pairs = [(key.text, _json_node(item, key.line, depth + 1)) for key, item in keyed]
        return Node(keyed[0][0].line if keyed else line, pairs=pairs)
    return Node(line)


@dataclass
class _Open:
    """A YAML list or mapping whose end has not been reached."""

    line: int
    anchor: str | None
    size_before: int
    children: list[Node] = field(default_factory=list)


def parse_yaml(source: Source) -> list[Node]:
    """Every document. It is built from events, so that `no` and `007` are never converted."""
    try:
        return _compose(yaml.parse(source.text, Loader=yaml.CBaseLoader))
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise ShapeError(line, f"not valid YAML: {error.problem}") from None
    except yaml.reader.ReaderError as error:
        line = source.text.encode().count(b"\n", 0, error.position) + 1
        raise ShapeError(line, f"not valid YAML: {error.reason}") from None


def _compose(events: Iterator[Any]) -> list[Node]:
    stack = [_Open(1, None, 0)]
    anchors: dict[str | None, tuple[Node, int]] = {}
    typed = aliased = 0
    for event in events:
        line = event.start_mark.line + 1
        if isinstance(event, yaml.CollectionStartEvent):
            if len(stack) > limits.NESTING:
                raise ShapeError(line, _TOO_DEEP)
            stack.append(_Open(line, event.anchor, typed + aliased))
            typed += 10
            continue
        if isinstance(event, yaml.CollectionEndEvent):
            done = stack.pop()
            mapping = isinstance(event, yaml.MappingEndEvent)
            node = _yaml_mapping(done) if mapping else Node(done.line, elements=done.children)
            anchors[done.anchor] = node, typed + aliased - done.size_before
        elif isinstance(event, yaml.ScalarEvent):
            node = _yaml_scalar(event, line)
            typed += 10 + len(event.value)
            anchors[event.anchor] = node, 10 + len(event.value)
        elif isinstance(event, yaml.AliasEvent):
            if event.anchor not in anchors:
                raise ShapeError(line, 'an unknown alias. Put quotes around a phrase with "*"')
            node, size = anchors[event.anchor]
            aliased += size
            if aliased > limits.ALIAS_CHARACTERS:
                limit = f"{limits.ALIAS_CHARACTERS:,} characters"
                raise ShapeError(line, f"aliases expand past the limit of {limit}")
        else:
            continue
        stack[-1].children.append(node)
    return stack[0].children


def _yaml_scalar(event: yaml.ScalarEvent, line: int) -> Node:
    if event.style == ">" and event.value.startswith("- "):
        raise ShapeError(line, '">" joins these lines into one. Write "|" instead')
    if event.style in ("|", ">"):
        return Node(line + 1, event.value)
    if event.tag and not event.tag.startswith("tag:"):
        # YAML takes the first word of the command `!help me` for a type.
        return Node(line, f"{event.tag} {event.value}".strip())
    return Node(line, event.value if event.value or event.style else None)


def _yaml_mapping(done: _Open) -> Node:
    keys = [key.scalar or "" for key in done.children[::2]]
    pairs = list(zip(keys, done.children[1::2], strict=True))
    own = set(keys)
    merged = [
        pair
        for key, value in pairs
        if key == "<<"
        for base in value.elements or [value]
        for pair in base.pairs or []
        if pair[0] not in own
    ]
    return Node(done.line, pairs=[pair for pair in pairs if pair[0] != "<<"] + merged)
