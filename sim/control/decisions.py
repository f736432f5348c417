"""What the tiers' checks of a decision have in common."""

from typing import Any

import numpy as np

from sim.arrays import Floats
from sim.errors import RunError

SUM_TOLERANCE = 1e-6
"""Wide enough for shares in single precision. Shares within it are scaled to fit exactly."""


class DecisionError(RunError):
    """A decision that cannot be carried out. The step loop adds the controller and the slot to its message."""


def numbers(value: Any, shape: tuple[int, ...], name: str) -> Floats:
    """`value` as real numbers of this shape. `name` says what it is."""
    try:
        array = np.asarray(value).astype(float, casting="same_kind", copy=False)
    except (TypeError, ValueError, RuntimeError):
        remedy = " Detach the tensor." if getattr(value, "requires_grad", False) else ""
        fault = f"{name} is {value!r:.60}, but must be real numbers in the shape {shape}.{remedy}"
        raise DecisionError(fault) from None
    if array.shape != shape:
        raise DecisionError(f"{name} has the shape {array.shape}, but must have {shape}.")
    return array
