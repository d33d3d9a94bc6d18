"""Amazon Lex: a V1 bot or intent in one file, and the `Intent.json` files of a V2 bot."""

import re

from training.labels import NONE
from training.reading.found import Found
from training.reading.source import Source
from training.reading.trees import Node

_SLOT = re.compile(r"\{([^{}]++)\}")
_OTHER_FILES = {"Manifest.json", "Bot.json", "BotLocale.json", "Slot.json", "SlotType.json"}


def read(tree: Node, source: Source) -> Found | None:
    bot = tree.unwrap("resource")
    intents = [item for item in bot["intents"].elements or [bot] if _is_intent(item)]
    if source.path.name in _OTHER_FILES and not intents and _is_v2_part(tree):
        return Found(source.name)
    if not intents:
        return None
    found = Found(source.name)
    for intent in intents:
        fallback = intent["parentIntentSignature"].text == "AMAZON.FallbackIntent"
        names = [NONE if fallback else intent["name"].text]
        found.declare(names, source.place(intent.line))
        for sample in intent["sampleUtterances"]:
            phrase = sample["utterance"] if sample.pairs else sample
            found.entities.update(_SLOT.findall(phrase.text))
            found.add(_SLOT.sub(r"\1", phrase.text), names, source.place(phrase.line))
    return found


def _is_intent(node: Node) -> bool:
    return "name" in node and ("sampleUtterances" in node or "parentIntentSignature" in node)


def _is_v2_part(tree: Node) -> bool:
    return "identifier" in tree or "metaData" in tree
