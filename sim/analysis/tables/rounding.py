"""A value and its interval as text, with no more digits than the interval supports."""

import math

from sim.analysis.reading.definitions import Definition
from sim.analysis.tables.section import Rounded, number

_LEAST_SHARE = 0.001  # in percent; anything smaller is a solver's tolerance
_LEAST_PLAIN = 1e-4


def rounded(mean: float, ci: float, definition: Definition) -> Rounded:
    """From stored values to the definition's unit."""
    mean, ci = mean * definition.scale, ci * definition.scale
    if definition.is_share and mean and abs(mean) + (ci if ci > 0 else 0) < _LEAST_SHARE:
        return Rounded(mean, ci, f"<{_LEAST_SHARE}" if mean > 0 else f">-{_LEAST_SHARE}")
    return Rounded(mean, ci, with_interval(mean, ci, definition.digits))


def with_interval(mean: float, ci: float, digits: int = 4) -> str:
    """`24.83 ± 0.06` or `9.3 ± 1.9`: the interval keeps two digits if it starts with 1 or 2, and otherwise one.

    The mean ends at the same place, but within `digits` significant digits. An interval that is narrower than
    that place is widened to it. Seeds that agree exactly give none.
    """
    if not (math.isfinite(mean) and ci > 0):
        return number(mean, digits)
    size = max(abs(mean), ci)
    power = _magnitude(size) if size < _LEAST_PLAIN else 0
    mean, ci, size = (value / 10.0**power for value in (mean, ci, size))
    decimals = max(0, min(-_magnitude(ci / 2.95), digits - 1 - _magnitude(size)))
    text = f"{round(mean, decimals) + 0.0:.{decimals}f} ± {max(ci, 10.0**-decimals):.{decimals}f}"
    return f"({text})e{power:03}" if power else text


def _magnitude(value: float) -> int:
    return math.floor(math.log10(value))
