"""Rasa's training data in YAML, Markdown and JSON, and the other files of a Rasa project."""

import re

from intentd.errors import DataError
from training.labels import NONE, split_label
from training.reading.found import Basis, Found
from training.reading.plain import phrases, read_records
from training.reading.source import Source
from training.reading.trees import Node, ShapeError
from training.wording import quoted

# [text](entity), [text](entity:value), [text]{"entity": ...} and [text][{...}, {...}]
_MARKUP = re.compile(r"\[([^\[\]]++)\](?:\(([^()]++)\)|(\{[^{}]*+\}|\[\s*+\{[^\[\]]*+\]))")
_ENTITY = re.compile(r"""["']entity["']\s*:\s*["']([^"']+)""")
_ENTITY_BLOCKS = {"synonym", "regex", "lookup"}
_SECTION = re.compile(r"#+\s*(\w*)\s*(?::(.*)|.*)")
_COMMENT = re.compile(r"<!--.*?(-->|\Z)", re.DOTALL)
MARKDOWN_INTENT = re.compile(r"^##+[^\S\n]*intent[^\S\n]*:", re.IGNORECASE | re.MULTILINE)

_PROJECT_KEYS = {
    *("rules", "stories", "responses", "slots", "forms", "actions", "session_config", "flows"),
    *("intents", "entities", "pipeline", "policies", "recipe", "assistant_id", "language"),
    "version",
}


def read_yaml(tree: Node, source: Source) -> Found | None:
    # Blocks are often copied without the `nlu:` above them.
    bare = tree.elements and all(map(_is_block, tree))
    if "nlu" not in tree and not bare:
        return _read_project_file(tree, source)
    found = Found(source.name)
    for block in tree if bare else tree["nlu"]:
        if "intent" in block:
            names = _names(block["intent"].text)
            found.declare(names, source.place(block.line))
            others = set(block.names) - {"intent", "metadata"}
            if others and "examples" not in others:
                raise ShapeError(block.line, f'expected "examples", not {quoted(min(others))}')
            for phrase in phrases(block["examples"]):
                found.add(_plain(phrase.text, found), names, source.place(phrase.line))
        elif _ENTITY_BLOCKS.isdisjoint(block.names):
            raise ShapeError(block.line, 'expected "intent: NAME", a synonym, a regex or a lookup')
    return found


def read_json(tree: Node, source: Source) -> Found | None:
    if "rasa_nlu_data" not in tree:
        return None
    records = list(tree["rasa_nlu_data"]["common_examples"])
    found = read_records(records, source) if records else Found(source.name)
    found.basis = Basis.EXPORT
    return found


def read_markdown(source: Source) -> Found:
    def blank(comment: re.Match[str]) -> str:
        if not comment[1]:
            line = source.text.count("\n", 0, comment.start()) + 1
            raise DataError(f'{source.place(line)}: this comment is not closed. Add "-->".')
        return "\n" * comment[0].count("\n")

    found = Found(source.name)
    names: list[str] | None = []  # None under a heading whose lines are not examples.
    for number, line in enumerate(_COMMENT.sub(blank, source.text).split("\n"), start=1):
        if section := _SECTION.fullmatch(line.strip()):
            if section[1].lower() == "intent" and section[2] is not None:
                names = _names(section[2])
                found.declare(names, source.place(number))
            elif section[0].startswith("##"):  # One "#" starts a comment.
                names = None if section[1].lower() in _ENTITY_BLOCKS else []
        elif names is not None:
            phrase, bullets = re.subn(r"^[-*+]\s*(?=\S)", "", line.strip())
            if phrase and (names or bullets):
                found.add(_plain(phrase, found), names, source.place(number))
    return found


def _read_project_file(tree: Node, source: Source) -> Found | None:
    """Rules, stories, the domain and the config. They hold no examples, but look like a map."""
    keys = set(tree.names)
    intents = tree["intents"]
    # A domain lists bare names, or `name: settings`. Anything longer has phrases in it.
    bare = intents.pairs is None and all(len(item.names) <= 1 for item in intents.elements or [])
    if not bare or not ((keys and keys <= _PROJECT_KEYS) or {"version", "responses"} <= keys):
        return None
    found = Found(source.name)
    for item in intents.elements or []:
        found.declare(_names(item.scalar or "".join(item.names)), source.place(item.line))
    return found


def _is_block(node: Node) -> bool:
    block = (node["examples"].scalar or "").startswith("- ")
    return block and not {"intent", *_ENTITY_BLOCKS}.isdisjoint(node.names)


def _names(label: str) -> list[str]:
    return [NONE if name == "nlu_fallback" else name for name in split_label(label.strip())]


def _plain(phrase: str, found: Found) -> str:
    def text_of(markup: re.Match[str]) -> str:
        short, long = markup[2], markup[3]
        found.entities.update([short.partition(":")[0]] if short else _ENTITY.findall(long))
        return markup[1]

    return _MARKUP.sub(text_of, phrase)
