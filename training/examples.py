"""A labelled phrase, as every reader gives it and all of training takes it."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Example:
    """One row of data."""

    text: str
    intents: tuple[str, ...]
    """Empty for an out-of-scope example, which files label `none`."""
    place: str = ""
    """Where it came from, for messages: `faq.csv, line 14`."""
