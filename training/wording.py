"""Users' phrases and names inside messages."""

from collections.abc import Iterable


def quoted(text: str, width: int = 80) -> str:
    """In quotes, on one line, cut short, and with no character that a terminal would act on."""
    shown = text if len(text) <= width else text[: width - 3] + "..."
    return '"' + "".join(c if c.isprintable() else ascii(c)[1:-1] for c in shown) + '"'


def listed(items: Iterable[str], most: int = 10) -> str:
    names = list(items)
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
