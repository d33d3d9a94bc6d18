"""Heads turn a text's features into one score per intent. This table names every stored kind."""

from intentd.heads.base import Head
from intentd.heads.bayes import BayesHead
from intentd.heads.kernel import KernelHead
from intentd.heads.linear import LinearHead
from intentd.heads.lstm import LstmHead
from intentd.heads.mean import MeanHead
from intentd.heads.network import NetworkHead
from intentd.heads.support import SupportHead
from intentd.heads.trees import TreesHead

__all__ = ["HEADS", "Head"]

HEADS: dict[str, type[Head]] = {
    head.kind: head
    for head in (
        KernelHead,
        LinearHead,
        BayesHead,
        SupportHead,
        TreesHead,
        NetworkHead,
        LstmHead,
        MeanHead,
    )
}
