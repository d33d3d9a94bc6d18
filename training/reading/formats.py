"""Which reader a text file goes to. A new export format is one module and one line here."""

import re
from pathlib import PurePath

from intentd.errors import DataError
from training.reading import azure, dialogflow, fasttext, lex, rasa, watson
from training.reading.delimited import parse_delimited
from training.reading.found import Found
from training.reading.json_trees import parse_json
from training.reading.plain import read_plain
from training.reading.source import Source, UnrecognisedError
from training.reading.tables import Row, Table, read_table
from training.reading.trees import Node, ShapeError

# Each gives None for a tree that is not its own. The loosest come last.
_TREE_READERS = (
    rasa.read_json,
    dialogflow.read,
    azure.read,
    watson.read,
    lex.read,
    rasa.read_yaml,
    read_plain,
)

JSON = {".json", ".jsonl", ".ndjson"}
YAML = {".yml", ".yaml"}
TABLES = {".csv", ".tsv", ".tab"}
MARKDOWN = {".md", ".markdown"}
TEXT_SUFFIXES = JSON | YAML | TABLES | MARKDOWN | {".txt", ".train"}

_LOOKS_LIKE_JSON = re.compile(r'\s*(\{\s*"|\[\s*[\[{])')
_LOOKS_LIKE_YAML = re.compile(r"^nlu:|\A\s*[^\s:,;]+:[ \t]*\n\s*- ", re.MULTILINE)


def read_text_file(source: Source) -> Found:
    if not source.text.strip():
        raise UnrecognisedError(f"{source.name}: the file is empty.")
    try:
        found = _read(source)
    except ShapeError as error:
        raise DataError(f"{source.place(error.line)}: {error}.") from None
    found.settle_unlabelled()
    if doubt := source.encoding_doubt():
        found.warnings.append(doubt)
    return found


def _read(source: Source) -> Found:
    """By the extension where it is telling, and else by the content."""
    suffix, text = source.suffix, source.text
    untold = suffix not in TABLES | YAML | JSON
    if suffix in JSON or (untold and _LOOKS_LIKE_JSON.match(text)):
        return _read_trees(parse_json(source), source)
    if untold and rasa.MARKDOWN_INTENT.search(text):
        return rasa.read_markdown(source)
    if suffix in MARKDOWN:
        raise UnrecognisedError(f'{source.name}: there is no "## intent:NAME" heading in it.')
    if suffix in YAML or (untold and _LOOKS_LIKE_YAML.search(text)):
        from training.reading.yaml_trees import parse_yaml  # Slow to import, so only when needed.

        return _read_trees(parse_yaml(source), source)
    # Under a header, `__label__` is part of a phrase or of a name.
    if fasttext.recognises(source, within_lines=3 if untold else 1):
        return fasttext.read(source)

    title = PurePath(source.path.name).stem
    if untold and source.options.layout == "sheets":
        # A list of phrases, one a line, whose commas separate nothing.
        lines = enumerate(text.split("\n"), start=1)
        rows = [Row(number, [line]) for number, line in lines if line.strip()]
        return read_table(Table(source.name, title, rows, unit="line"), source.options)
    return read_table(parse_delimited(source.name, title, text, source.options), source.options)


def _read_trees(documents: list[Node], source: Source) -> Found:
    documents = [document for document in documents if not document.missing]
    if len(documents) > 1 and source.suffix not in YAML:
        documents = [Node(1, elements=_as_records(documents))]
    parts = [_read_tree(document, source) for document in documents or [Node(1)]]
    for part in parts[1:]:
        parts[0].absorb(part)
    return parts[0]


def _as_records(values: list[Node]) -> list[Node]:
    """JSON Lines, or arrays of records that were joined end to end."""
    return [
        record
        for value in values
        for record in (value if value.elements and value.elements[0].pairs else [value])
    ]


def _read_tree(tree: Node, source: Source) -> Found:
    for reader in _TREE_READERS:
        if found := reader(tree, source):
            found.settle_unlabelled()
            return found
    raise UnrecognisedError(
        f"{source.name}: no examples were found. Expected a list of objects with "
        '"text" and "intent" (or the keys given as --text-column and --intent-column), '
        "a map from each intent to its phrases, or an export from Rasa, Dialogflow ES, LUIS, "
        "Azure CLU, Watson or Lex."
    )
