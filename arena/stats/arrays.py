"""Names for the array types that the statistics pass around."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Integers: TypeAlias = NDArray[np.integer[Any]]
Booleans: TypeAlias = NDArray[np.bool_]
Numbers: TypeAlias = NDArray[np.integer[Any] | np.floating[Any]]
