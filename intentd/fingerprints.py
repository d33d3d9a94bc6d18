"""Eight bytes for each training text: enough to tell later whether a test row was one of them."""

import hashlib
from collections.abc import Iterable

import numpy as np

from intentd.arrays import Ints
from intentd.text import Words


def fingerprints(texts: Iterable[Words]) -> Ints:
    """Equal for texts with the same words in the same order, on any machine."""
    hashes = (hashlib.blake2b(" ".join(words).encode(), digest_size=8) for words in texts)
    return np.frombuffer(b"".join(one.digest() for one in hashes), dtype="<i8")
