"""JSON and YAML of no particular tool: records, `{tag, patterns}`, and intent-to-phrases maps."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from training.labels import NONE, split_label
from training.reading.columns import INTENT, PLURAL, TEXT, column_key, find_columns, missing_columns
from training.reading.found import Basis, Found
from training.reading.source import Source, UnrecognisedError
from training.reading.tables import Row, Table, read_table
from training.reading.trees import Node, ShapeError
from training.wording import counted, listed, quoted

_BULLET = re.compile(r"^-\s+")
_ABOUT_THE_FILE = {"version", "language", "lang", "locale", "name", "description", "$schema"}


def read_plain(tree: Node, source: Source) -> Found | None:
    if tree.elements:
        if all(element.elements for element in tree):
            return _read_grid([_row(element.line, list(element)) for element in tree], source)
        return read_records(list(tree), source) if any(item.pairs for item in tree) else None
    if find_columns(tree.names, source.options) and (found := _read_lone_record(tree, source)):
        return found

    containers = [(key, value) for key, value in tree.pairs or [] if value.elements or value.pairs]
    tables = [(key, value) for key, value in containers if _holds_records(value, source)]
    if tables:
        key, records = next((pair for pair in tables if pair[0] == "train"), tables[0])
        found = read_records(list(records), source)
        if others := [quoted(other) for other, value in tables if value is not records]:
            found.warnings.append(f"{source.name}: read {quoted(key)}, but not {listed(others)}.")
        return found
    for key, value in containers:
        if INTENT.knows(key) and (value.pairs or any(item.pairs for item in value)):
            return (
                _read_mapping(value, source) if value.pairs else read_records(list(value), source)
            )
    return _read_mapping(tree, source)


def read_records(records: Sequence[Node], source: Source, split: bool = True) -> Found:
    """Objects with a text, or a list of texts, and an intent. `split` reads `a+b` as both."""
    found = Found(source.name, Basis.NAMES)
    keys = dict.fromkeys(key for record in records for key, _ in record.pairs or [])
    header = list({_key(key): key for key in keys}.values())
    text_keys, intent_keys = _record_keys(header, source)

    training = records
    if "dataset" in keys:
        # Azure marks the utterances that it holds out for testing.
        training = [record for record in records if record["dataset"].scalar != "Test"] or records
    if held := len(records) - len(training):
        found.notes.append(f"{source.name}: left out {counted(held, 'row')} of the test set.")
    for record in training:
        if record.scalar or record.elements:
            raise ShapeError(record.line, "expected an object with a text and an intent")
        names = [name for value in _values(record, intent_keys) for name in _names(value, split)]
        for value in _values(record, text_keys) or [Node(record.line)]:
            if value.scalar is None:
                found.declare(names, source.place(record.line))
            for phrase in phrases(value) if value.scalar is None else _scalar_phrases(value):
                found.add(phrase.text, names, source.place(phrase.line))
        if "entities" in keys:
            found.entities.update(entity_names(record["entities"]))
    return found


def phrases(node: Node) -> Iterator[Node]:
    """The phrases in a list of texts or of `{text}` objects, or in a block of one a line."""
    if node.scalar is not None:
        lines = [line.strip() for line in node.scalar.split("\n")]
        bullets = any(map(_BULLET.match, lines))
        for offset, words in enumerate(lines):
            if words and not (bullets and words.startswith("#")):
                yield Node(node.line + offset, _BULLET.sub("", words))
    elif node.pairs is not None:
        lists = [node[key] for key in node.names if TEXT.knows(key)]
        if not lists:
            raise ShapeError(node.line, "expected a list of phrases")
        yield from phrases(lists[0])
    else:
        yield from (item.unwrap("text") for item in node)


def entity_names(entities: Node) -> Iterator[str]:
    for entity in entities.elements or []:
        names = (entity[key].scalar for key in ("entity", "entityName", "category", "name"))
        if name := next(filter(None, names), None):
            yield name


def _scalar_phrases(value: Node) -> Iterator[Node]:
    """A record's text is one example even across lines, unless it is a block of `- ` lines."""
    lines = value.text.split("\n")
    if len(lines) > 1 and not lines[-1] and all(line.startswith("- ") for line in lines if line):
        return phrases(value)
    return iter([value])


_key = lru_cache(maxsize=1024)(column_key)


def _values(record: Node, keys: set[str]) -> list[Node]:
    return [record[key] for key in dict.fromkeys(record.names) if _key(key) in keys]


def _record_keys(header: list[str], source: Source) -> tuple[set[str], set[str]]:
    columns = find_columns(_name_as_intent(header), source.options)
    if columns is None:
        raise UnrecognisedError(f"{source.name}: {missing_columns(header, source.options)}")
    TEXT.require_one(header, columns.texts, source.name)
    INTENT.require_one(header, columns.intents, source.name)
    return {_key(header[c]) for c in columns.texts}, {_key(header[c]) for c in columns.intents}


def _name_as_intent(header: list[str]) -> list[str]:
    """In `{name, examples}` the name is the intent. Beside a single text it could be anyone's."""
    keys = set(map(_key, header))
    if any(map(INTENT.knows, header)) or not keys & PLURAL:
        return header
    return ["intent" if _key(key) == "name" else key for key in header]


def _names(value: Node, split: bool) -> list[str]:
    if value.elements is not None:
        return [name.text for name in value] or [NONE]
    return split_label(value.text.strip()) if split else [value.text]


def _holds_records(node: Node, source: Source) -> bool:
    first = (_name_as_intent(item.names) for item in (node.elements or [])[:20])
    return any(find_columns(keys, source.options) for keys in first)


def _read_lone_record(tree: Node, source: Source) -> Found | None:
    """One record, or whole columns as pandas writes them: `{"text": [...], "intent": [...]}`."""
    text_keys, intent_keys = _record_keys(tree.names, source)
    texts, intents = (
        column.elements or [value for _, value in column.pairs or []]
        for column in (_values(tree, text_keys)[0], _values(tree, intent_keys)[0])
    )
    if not texts or not intents:
        return read_records([tree], source)
    if len(tree.names) > 2 and len({intent.scalar for intent in intents}) == len(intents):
        return None  # A map, two of whose intents happen to be named like columns.
    if len(texts) != len(intents):
        raise ShapeError(tree.line, "the lists of texts and of intents differ in length")
    found = Found(source.name, Basis.NAMES)
    for text, intent in zip(texts, intents, strict=True):
        found.add(text.text, _names(intent, split=True), source.place(text.line))
    return found


def _read_grid(rows: list[Row], source: Source) -> Found:
    rows = [row for row in rows if row.filled()]
    return read_table(Table(source.name, source.path.name, rows, unit="line"), source.options)


def _row(line: int, cells: list[Node]) -> Row:
    return Row(line, [cell.text for cell in cells])


def _read_mapping(tree: Node, source: Source) -> Found | None:
    pairs = tree.pairs or []
    if not any(_holds_phrases(value) for _, value in pairs):
        return None
    found = Found(source.name, Basis.SHAPE)
    for label, value in pairs:
        if label in _ABOUT_THE_FILE and value.scalar and "\n" not in value.scalar:
            found.notes.append(f"{source.place(value.line)}: {quoted(label)} is not read.")
            continue
        names = split_label(label.strip())
        found.declare(names, source.place(value.line))
        for phrase in phrases(value):
            found.add(phrase.text, names, source.place(phrase.line))
    return found


def _holds_phrases(node: Node) -> bool:
    if node.pairs:
        return any(TEXT.knows(key) and _holds_phrases(value) for key, value in node.pairs)
    block = "\n" in (node.scalar or "")
    return block or any(item.scalar or "text" in item for item in node.elements or [])
