"""Heads turn a text's features into one score per intent. This table names every stored kind."""

from intentd.heads.base import Head
from intentd.heads.kernel import KernelHead
from intentd.heads.linear import LinearHead

__all__ = ["HEADS", "Head"]

HEADS: dict[str, type[Head]] = {head.kind: head for head in (KernelHead, LinearHead)}
