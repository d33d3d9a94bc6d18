"""One thing that is wrong with training data."""

from dataclasses import dataclass
from typing import Literal

Level = Literal["error", "warning", "note"]
LEVELS: tuple[Level, ...] = ("error", "warning", "note")
"""Cannot be trained on; will probably hurt the model; is worth knowing."""


@dataclass(frozen=True)
class Finding:
    level: Level
    kind: str
    """A stable name for scripts, such as `wrong_label`."""
    message: str
    places: tuple[str, ...] = ()
    intents: tuple[str, ...] = ()
    text: str | None = None
    suggested: str | None = None
