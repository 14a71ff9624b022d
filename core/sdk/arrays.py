"""Names for the arrays that cross the SDK."""

from collections.abc import Iterator
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

Image: TypeAlias = NDArray[Any]
"""Height x width x 3 bytes, in OpenCV's blue, green, red order, upright and with square pixels."""

Floats: TypeAlias = NDArray[np.floating[Any]]

Box: TypeAlias = tuple[float, float, float, float]
"""x1, y1, x2, y2 in pixels."""


Numbers: TypeAlias = NDArray[np.integer[Any]]
Mask: TypeAlias = NDArray[np.bool_]


Codes: TypeAlias = NDArray[np.uint8]


Run = TypeVar("Run", Numbers, list[Any])


def batches(items: Run, size: int) -> Iterator[Run]:
    return (items[first : first + size] for first in range(0, len(items), size))
