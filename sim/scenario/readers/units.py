"""The units that a file's columns may be in."""

from typing import NamedTuple


class Unit(NamedTuple):
    name: str
    """As it ends our name for a column."""
    factor: float
    """To SI."""
    words: str
    """As headers spell it."""


SECONDS = (
    Unit("s", 1.0, "s|secs?|seconds?"),
    Unit("ms", 1e-3, "ms|msec|millis|milliseconds?"),
    Unit("us", 1e-6, "us|usec|[µμ]s|microseconds?"),
    Unit("ns", 1e-9, "ns|nanoseconds?"),
    Unit("min", 60.0, "min|minutes?"),
    Unit("h", 3600.0, "h|hours?"),
)
METRES = (Unit("m", 1.0, "m|metres?|meters?"), Unit("km", 1e3, "km"), Unit("ft", 0.3048, "ft|feet"))
DEGREES = (Unit("deg", 1.0, "°|deg|degrees?"), Unit("e7", 1e-7, "e7"))
MULTIPLES = (Unit("million", 1e6, "millions?|mega|m"), Unit("billion", 1e9, "billions?|giga|g"))
BITS = tuple(
    Unit(prefix + name, scale * bits, f"({prefix}|{spelt}){name}s?")
    for name, bits in (("bit", 1), ("byte", 8))
    for prefix, spelt, scale in (("m", "mega", 1e6), ("", "", 1.0), ("k", "kilo", 1e3), ("g", "giga", 1e9))
)
"""MB and Mb are not among their spellings: headers use both for both."""
