"""Names for the arrays that cross the SDK."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Image: TypeAlias = NDArray[Any]
"""Height x width x 3 bytes, in OpenCV's blue, green, red order, upright and with square pixels."""

Floats: TypeAlias = NDArray[np.floating[Any]]

Box: TypeAlias = tuple[float, float, float, float]
"""x1, y1, x2, y2 in pixels."""


Numbers: TypeAlias = NDArray[np.integer[Any]]
Mask: TypeAlias = NDArray[np.bool_]
