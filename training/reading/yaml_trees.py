"""YAML as trees."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import yaml

from training.reading import limits
from training.reading.source import Source
from training.reading.trees import TOO_DEEP, Node, ShapeError

# YAML takes the end of `where is order #123` for a comment.
_NUMBER_SIGN = re.compile(r" +#\d.*")


@dataclass
class _Open:
    """A YAML list or mapping whose end has not been reached."""

    line: int
    anchor: str | None
    size_before: int
    is_list: bool = False
    children: list[Node] = field(default_factory=list)


def parse_yaml(source: Source) -> list[Node]:
    """Every document. It is built from events, so that `no` and `007` are never converted."""
    try:
        return _compose(yaml.parse(source.text, Loader=yaml.CBaseLoader), source.text.split("\n"))
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        # The parser's look-ahead can reach its own limit on depth before `_compose` sees ours.
        deep = "nesting depth" in str(error.problem)
        raise ShapeError(line, TOO_DEEP if deep else f"not valid YAML: {error.problem}") from None
    except yaml.reader.ReaderError as error:
        line = source.text.encode().count(b"\n", 0, error.position) + 1
        raise ShapeError(line, f"not valid YAML: {error.reason}") from None


def _compose(events: Iterator[Any], lines: list[str]) -> list[Node]:
    stack = [_Open(1, None, 0)]
    anchors: dict[str | None, tuple[Node, int]] = {}
    typed = aliased = 0
    for event in events:
        line = event.start_mark.line + 1
        if isinstance(event, yaml.CollectionStartEvent):
            if len(stack) > limits.NESTING:
                raise ShapeError(line, TOO_DEEP)
            is_list = isinstance(event, yaml.SequenceStartEvent)
            stack.append(_Open(line, event.anchor, typed + aliased, is_list))
            typed += 10
            continue
        if isinstance(event, yaml.CollectionEndEvent):
            done = stack.pop()
            node = Node(done.line, elements=done.children) if done.is_list else _yaml_mapping(done)
            anchors[done.anchor] = node, typed + aliased - done.size_before
        elif isinstance(event, yaml.ScalarEvent):
            if stack[-1].is_list and not event.style:
                event.value = (event.value + _numbered_tail(event.end_mark, lines)).strip()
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


def _numbered_tail(end: Any, lines: list[str]) -> str:
    tail = _NUMBER_SIGN.match(lines[end.line], end.column) if end.line < len(lines) else None
    return tail[0] if tail else ""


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
