"""LUIS applications and Azure CLU projects. Both call their out-of-scope intent `None`."""

from training.reading.found import Basis, Found
from training.reading.plain import read_records
from training.reading.source import Source
from training.reading.trees import Node
from training.wording import counted


def read(tree: Node, source: Source) -> Found | None:
    if "luis_schema_version" in tree:
        assets, name_key = tree, "name"
    elif "projectFileVersion" in tree or "utterances" in tree["assets"]:
        assets, name_key = tree["assets"], "category"
    else:
        return None
    utterances = list(assets["utterances"])
    found = read_records(utterances, source, split=False) if utterances else Found(source.name)
    found.basis = Basis.EXPORT
    for intent in assets["intents"]:
        found.declare([intent[name_key].text], source.place(intent.line))
    if patterns := len(list(assets["patterns"])):
        found.notes.append(f"{source.name}: left out {counted(patterns, 'LUIS pattern')}.")
    return found
