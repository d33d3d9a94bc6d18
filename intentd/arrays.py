"""Names for the arrays that cross module boundaries."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]

State = dict[str, Any]
"""What a part of a model stores: builtins and numeric arrays, nested freely."""


def unit_rows(vectors: Floats) -> Floats:
    """Each row scaled to length 1. A row of zeros stays zeros."""
    lengths = np.sqrt(np.einsum("...i,...i->...", vectors, vectors))[..., None]
    scaled: Floats = vectors / np.maximum(lengths, 1e-12)
    return scaled
