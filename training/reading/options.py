"""What a user can say about their files when the files alone are ambiguous."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True)
class ReadOptions:
    text_column: str | None = None
    """A column's name, or its number from 1."""
    intent_column: str | None = None
    layout: Literal["columns", "sheets", "blocks"] | None = None
    """One column per intent; one sheet or file per intent; or the intent on a block's first row."""
    sheet: str | None = None
    encoding: str | None = None
    rename: Mapping[str, str] = field(default_factory=dict)
