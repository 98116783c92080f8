"""Names for the arrays that pass between stages."""

import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]
"""(height, width, 3) in BGR order, or (height, width) where grey is stated."""

Floats = NDArray[np.float32]
