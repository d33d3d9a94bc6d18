"""An example's intents as one cell: `a+b` is both, and `none` is out of scope."""

import re
from collections.abc import Sequence

NONE = "none"

_ESCAPED_NAME = re.compile(r"(?:\\.?|[^\\+])+", re.DOTALL)


def split_label(label: str) -> list[str]:
    """The names in a label. A plus with nothing on one side, as in `C++`, is part of a name."""
    if "\\+" in label:
        return [re.sub(r"\\([\\+])", r"\1", name).strip() for name in _ESCAPED_NAME.findall(label)]
    names = [name.strip() for name in label.split("+")]
    return names if all(names) else [label]


def join_label(intents: Sequence[str]) -> str:
    """The label that `split_label` reads back, with backslashes only where it needs them."""
    label = "+".join(intents)
    if not intents:
        return NONE
    if split_label(label) == list(intents):
        return label
    return "+".join(re.sub(r"[\\+]", r"\\\g<0>", name) for name in intents)
