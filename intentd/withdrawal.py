"""Notice a request that the message takes back, as in "don't cancel it, just tell me where it is".

Encoders place "don't cancel" next to "cancel". So when a forbidden verb by itself points to the
intent that its clause would get, and the examples do not teach otherwise, the clause is cut out.
If nothing else is left to read, that intent is ruled out.
"""

import re
from dataclasses import dataclass
from typing import Self

from intentd.arrays import State
from intentd.cascade import Cascade
from intentd.clauses import BREAK
from intentd.text import spelled_words, trim

# What may stand before an English imperative. After anything else, "don't" has a subject.
OPENERS = "please|pls|but|just|no|so|ok|okay|oh|hi|hello|hey|wait|actually|sorry|now|then"
STATES = "want|need|wish|have|know|see|get|like|think|forget|recogni.e|remember|understand"
# Only the forms that forbid. "I don't see my refund" and "не работает" describe a problem.
PROHIBITION = re.compile(
    rf"(?:^|(?<=[,;.!?–—-] )|\b(?:{OPENERS}) )"
    rf"(?:don'?t|do not) (?:ever |even )?(?!(?:{STATES})\b)(\w+)"
    r"|\b(?:(?:don'?t|do not|no longer) (?:want|need|wish) (?:you to|to|an?|any)|no need to) (\w+)"
    r"|\bне (?:надо|нужно|стоит|хочу|буду)(?: мне| его| ее| их| это| ничего)? (\w+ть(?:ся)?)\b"
    r"|\bне (?!забыв)(\w+(?:йте|[аяу]й))\b"
    r"|\b(\w+ть) не (?:надо|нужно)\b"
)
# Most messages have none of these, which is known at a tenth of the pattern's cost.
HINT = re.compile("не |don'?t|do not|no longer|no need")
# Words that point back at what the forbidden verb acted on.
PRONOUNS = frozenset(["it", "they", "them", "он", "она", "оно", "они", "его", "ее", "их"])
STEM_LETTERS = 5
# The scores that a clause must give its intent, and that its verb alone must give the same one.
CLAUSE_SCORE, VERB_SCORE = 0.25, 0.04
MOST_PROHIBITIONS = 4
LONGEST_CLAUSE = 200


def prohibitions(text: str) -> list[tuple[re.Match[str], str]]:
    """Each prohibition in a canonical text, with its verb."""
    if not HINT.search(text):
        return []
    return [(found, found[found.lastindex or 0]) for found in PROHIBITION.finditer(text)]


@dataclass(frozen=True)
class Withdrawals:
    taught_stems: frozenset[str]
    """Verbs that some example forbids, so the model knows what that means."""
    forbidding_intents: frozenset[int]
    """Intents that are themselves about forbidding, such as unsubscribing."""

    def apply(self, text: str, cascade: Cascade) -> tuple[str, list[int]]:
        """What remains of a canonical text to classify, and the intents that it rules out."""
        # From the end, so that cutting a clause out leaves the earlier places as they are.
        for found, verb in reversed(prohibitions(text)[:MOST_PROHIBITIONS]):
            if verb[:STEM_LETTERS] in self.taught_stems:
                continue
            rest = BREAK.split(text[found.end() : found.end() + LONGEST_CLAUSE], maxsplit=1)[0]
            texts = [verb, verb + rest]
            alone, in_clause = cascade.scores(0, texts, list(map(spelled_words, texts)))
            intent = int(in_clause.argmax())
            is_request = in_clause[intent] >= CLAUSE_SCORE and alone[intent] >= VERB_SCORE
            if not is_request or intent in self.forbidding_intents:
                continue
            start = max((mark.end() for mark in BREAK.finditer(text, 0, found.start())), default=0)
            before, after = text[:start], text[found.end() + len(rest) :]
            if not spelled_words(before + after):
                return text, [intent]
            kept = "" if PRONOUNS.isdisjoint(spelled_words(after)) else rest.lstrip()
            text = trim(before + kept + after)
        return text, []

    def state(self) -> State:
        return {"stems": sorted(self.taught_stems), "intents": sorted(self.forbidding_intents)}

    @classmethod
    def from_state(cls, state: State) -> Self:
        return cls(frozenset(state["stems"]), frozenset(state["intents"]))
