"""Names for the arrays that cross module boundaries, and two things done to them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

CACHE_LINE = 64

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]

State = dict[str, Any]
"""What a part of a model stores: builtins and numeric arrays, nested freely."""


def aligned(array: Floats) -> Floats:
    """A copy that starts on a cache line, which vector instructions read fastest."""
    room = np.empty(array.size + CACHE_LINE // array.itemsize, array.dtype)
    start = -room.ctypes.data % CACHE_LINE // array.itemsize
    copy = room[start : start + array.size].reshape(array.shape)
    copy[...] = array
    return copy


def unit_rows(vectors: Floats) -> Floats:
    """Each row scaled to length 1. A row of zeros stays zeros."""
    lengths = np.sqrt(np.einsum("...i,...i->...", vectors, vectors))[..., None]
    scaled: Floats = vectors / np.maximum(lengths, 1e-12)
    return scaled
