"""Names for the array types that the annotations use, and one small operation on them."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.integer]
Mask: TypeAlias = NDArray[np.bool_]


def largest_size(numbers: Floats) -> float:
    """The largest absolute value, or NaN if there is one. On a small batch ``max`` is slower.

    >>> largest_size(np.array([[1.0, -3.0]])), largest_size(np.array([np.inf, np.nan]))
    (3.0, nan)
    """
    sizes = np.abs(numbers)
    return float(sizes.item(sizes.argmax()))
