"""Watson Assistant skills. Its headerless CSV is an ordinary table."""

from training.labels import NONE
from training.reading.found import Found
from training.reading.plain import entity_names, phrases
from training.reading.source import Source
from training.reading.trees import Node


def read(tree: Node, source: Source) -> Found | None:
    skill = tree.unwrap("workspace")
    if "intents" not in skill or not {"counterexamples", "dialog_nodes"} & set(skill.names):
        return None
    found = Found(source.name, entities=set(entity_names(skill["entities"])))
    for intent in skill["intents"]:
        names = [intent["intent"].text]
        found.declare(names, source.place(intent.line))
        for phrase in phrases(intent["examples"]):
            found.add(phrase.text, names, source.place(phrase.line))
    for phrase in phrases(skill["counterexamples"]):
        found.add(phrase.text, [NONE], source.place(phrase.line))
    return found
