"""Notice a request that the message takes back, as in "don't cancel it, just tell me where it is".

Encoders place "don't cancel" next to "cancel". So when a forbidden verb by itself names the intent
that its clause would get, and the examples do not teach otherwise, that intent is ruled out.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

from intentd.arrays import State
from intentd.cascade import Cascade
from intentd.clauses import BREAK
from intentd.text import spelled_words, trim

# Only the forms that forbid. "I don't see my refund" and "не работает" describe a problem.
PROHIBITION = re.compile(
    r"(?:^|(?<=[,;.!?] )|(?<=please )|(?<=but )|(?<=just )|(?<=no )|(?<=so ))"
    r"(?:don'?t|do not) "
    r"(?!(?:want|need|wish|have|know|see|get|like|think|recogni.e|remember|understand)\b)(\w+)"
    r"|\b(?:(?:don'?t|do not|no longer) (?:want|need|wish) (?:you )?to|no need to) (\w+)"
    r"|\bне (?:надо|нужно|стоит|хочу|буду)(?: мне| его| ее| их| это| ничего)? (\w+ть(?:ся)?)\b"
    r"|\bне (\w+(?:йте|[аяу]й))\b"
    r"|\b(\w+ть) не (?:надо|нужно)\b"
)
STEM_LETTERS = 5
NAMING_SCORE = 0.2
MOST_PROHIBITIONS = 4


def prohibitions(text: str) -> Iterator[tuple[re.Match[str], str]]:
    """Each prohibition in a canonical text, with its verb."""
    # Most messages leave here, at a tenth of the pattern's cost.
    if "не " in text or "don" in text or "do not" in text or "no long" in text or "no need" in text:
        for found in PROHIBITION.finditer(text):
            yield found, found[found.lastindex or 0]


@dataclass(frozen=True)
class Withdrawals:
    taught_stems: frozenset[str]
    """Verbs that some example forbids, so the model knows what that means."""
    forbidding_intents: frozenset[int]
    """Intents that are themselves about forbidding, such as unsubscribing."""

    def apply(self, text: str, cascade: Cascade) -> tuple[str, list[int]]:
        """What remains of a canonical text to classify, and the intents that it rules out."""
        ruled_out: list[int] = []
        remainder = text
        for (found, verb), _ in zip(prohibitions(text), range(MOST_PROHIBITIONS), strict=False):
            if verb[:STEM_LETTERS] in self.taught_stems:
                continue
            rest = BREAK.split(text[found.end() : found.end() + 200], maxsplit=1)[0]
            texts = [verb, verb + rest]
            alone, in_clause = cascade.scores(0, texts, list(map(spelled_words, texts)))
            intent = int(alone.argmax())
            names_it = alone[intent] >= NAMING_SCORE and intent == in_clause.argmax()
            if names_it and intent not in self.forbidding_intents:
                ruled_out.append(intent)
                # With nothing else asked, what the verb acted on is not a request either.
                if BREAK.search(text):
                    remainder = remainder.replace(found[0], "", 1)
        return (trim(" ".join(remainder.split())) if ruled_out else text), ruled_out

    def state(self) -> State:
        return {"stems": sorted(self.taught_stems), "intents": sorted(self.forbidding_intents)}

    @classmethod
    def from_state(cls, state: State) -> Self:
        return cls(frozenset(state["stems"]), frozenset(state["intents"]))
