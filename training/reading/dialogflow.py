"""Dialogflow ES agents: `intents/NAME.json`, beside a `NAME_usersays_LANGUAGE.json` of phrases."""

import re

from training.labels import NONE
from training.reading.found import Found
from training.reading.json_trees import parse_json
from training.reading.source import Source
from training.reading.trees import Node

_PHRASES_FILE = re.compile(r"(.+)_usersays_[\w-]+\.json", re.IGNORECASE)
_OTHER_FILE = re.compile(r".+_entries_[\w-]+\.json|agent\.json", re.IGNORECASE)


def read(tree: Node, source: Source) -> Found | None:
    found = Found(source.name)
    if named := _PHRASES_FILE.fullmatch(source.path.name):
        definition = source.sibling(f"{named[1]}.json")
        intents = parse_json(definition) if definition else []
        _add(tree, _name(intents[0]) if intents else named[1], source, found)
    elif "fallbackIntent" in tree or "userSays" in tree:
        found.declare([_name(tree)], source.name)
        # Older exports, and the download of a single intent, keep the phrases inside.
        _add(tree["userSays"], _name(tree), source, found)
    elif "isEnum" not in tree and not _is_other_file(tree, source):
        return None
    return found


def _is_other_file(tree: Node, source: Source) -> bool:
    entries = bool(tree.elements) and all("synonyms" in entry for entry in tree)
    return bool(_OTHER_FILE.fullmatch(source.path.name)) and (entries or "mlMinConfidence" in tree)


def _name(intent: Node) -> str:
    return NONE if intent["fallbackIntent"].text == "true" else intent["name"].text


def _add(phrases: Node, name: str, source: Source, found: Found) -> None:
    for phrase in phrases:
        parts = list(phrase["data"])
        line = parts[0].line if parts else phrase.line
        found.add("".join(part["text"].text for part in parts), [name], source.place(line))
        found.entities.update(part["meta"].text.lstrip("@") for part in parts if "alias" in part)
