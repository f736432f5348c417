"""The array types that the whole project uses."""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]
Columns = dict[str, NDArray[Any]]
"""A table, column by column."""
Tables = dict[str, Columns]
"""Tables by name."""

Scalar = TypeVar("Scalar", bound=np.generic)


def sealed(array: NDArray[Scalar]) -> NDArray[Scalar]:
    """A copy that nobody can write to: it rests on `bytes`, so its write flag cannot be set again."""
    return np.ndarray(array.shape, array.dtype, array.tobytes())
