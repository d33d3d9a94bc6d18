"""What a caller may ask for, and what comes back."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any


@dataclass(frozen=True, slots=True)
class Options:
    """How to turn one text's scores into an answer."""

    top_k: int | None = None
    """Keep only this many entries in `probabilities`."""
    threshold: float | None = None
    """Accept intents at or above this probability, in place of the model's own threshold."""
    allowed_intents: Sequence[str] | None = None
    """Consider only these intents."""
    explain: bool = False
    """Say which words drove the leading intents."""
    show_examples: bool = True
    """Let an explanation quote training phrases, which can be private."""


@dataclass(frozen=True, slots=True)
class WordEffect:
    """`text[start:end]`, and how much higher the intent's score is with it than without it."""

    word: str
    start: int
    end: int
    weight: float


@dataclass(frozen=True, slots=True)
class IntentEvidence:
    """The words for and against one intent, strongest first."""

    intent: str
    words_for: list[WordEffect]
    words_against: list[WordEffect]


@dataclass(frozen=True, slots=True)
class Neighbour:
    """A training phrase close to the message."""

    text: str
    intents: list[str]
    similarity: float


@dataclass(frozen=True, slots=True)
class Explanation:
    """Why the model answered as it did."""

    used_encoder: bool
    intents: list[IntentEvidence]
    examples: list[Neighbour] | None
    """None when training phrases may not be shown."""


@dataclass(slots=True)
class Answer:
    """The verdict on one message."""

    model: str
    version: int
    intent: str | None
    """The first of `intents`, or None when the message matches nothing."""
    confidence: float
    """The highest probability, whether or not it was accepted."""
    intents: list[str]
    """Every intent at or above the threshold, highest first."""
    probabilities: dict[str, float]
    """The chance that the message contains each intent, highest first. They need not sum to 1."""
    explanation: Explanation | None = None

    def to_dict(self) -> dict[str, Any]:
        """The answer as HTTP and `--json` give it: `explanation` only when it was asked for."""
        fields: dict[str, Any] = {
            "model": self.model,
            "version": self.version,
            "intent": self.intent,
            "confidence": self.confidence,
            "intents": self.intents,
            "probabilities": self.probabilities,
        }
        if self.explanation is not None:
            fields["explanation"] = asdict(self.explanation)
        return fields
