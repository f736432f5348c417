"""The root of a function of one number, for compiled code, which cannot call SciPy."""

import math
from collections.abc import Callable
from typing import Any

from sim.optimum.compiled import kernel

PRECISION = 1e-12


@kernel
def sign_change(function: Callable[[float, Any], float], arguments: Any, low: float, high: float) -> float:
    """Where `function(x, arguments)` turns from negative to positive, or the end that is nearest to that.

    This is false position with the Anderson–Björck rule. It bisects where the function is infinite or
    progress is slow, and at a jump it returns the upper side. The function's values should be of order 1.
    """
    above = function(high, arguments)
    if not (above > 0 and low < high):
        return high
    below = function(low, arguments)
    if below >= 0:
        return low
    side = 0
    for step in range(200):
        x = high - above * (high - low) / (above - below)
        if not low < x < high or (step > 6 and step % 2):
            x = math.sqrt(low * high)
        value = function(x, arguments)
        if abs(value) < PRECISION:
            return x
        if value > 0:
            if side > 0:
                below *= 1 - value / above if value < above else 0.5
            high, above, side = x, value, 1
        else:
            if side < 0:
                above *= 1 - value / below if value > below else 0.5
            low, below, side = x, value, -1
        if high - low < PRECISION * high:
            break
    return high
