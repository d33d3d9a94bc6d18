"""JSON and JSON Lines as trees."""

import json
import re
from typing import Any

from intentd.errors import DataError
from training.reading import limits
from training.reading.source import Source
from training.reading.trees import TOO_DEEP, Node, ShapeError

_JSON_TOKEN = re.compile(
    r"""(?P<string>"(?:[^"\\]++|\\.)*+(?:"|\\?\Z))
      | (?P<word>-?\d[\d.eE+-]*+|true|false)
      | (?P<absent>NaN)
      | //[^\n]*+ | /\*.*?(?:\*/|\Z) | ,(?=(?:\s++|//[^\n]*+|/\*[^*]*+\*/)*+[\]}])""",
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
        raise DataError(f"{source.name}: {TOO_DEEP}.") from None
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
    if isinstance(value, str):
        number, _, text = value.partition(":")
        return Node(int(number), text)
    if depth >= limits.NESTING and value:
        raise ShapeError(line, TOO_DEEP)
    if isinstance(value, list):
        elements = [_json_node(element, line, depth + 1) for element in value]
        return Node(elements[0].line if elements else line, elements=elements)
    if isinstance(value, tuple):
        pairs = []
        for key, item in value:
            number, _, name = key.partition(":")
            pairs.append((name, _json_node(item, int(number), depth + 1)))
        return Node(int(value[0][0].partition(":")[0]) if value else line, pairs=pairs)
    return Node(line)
