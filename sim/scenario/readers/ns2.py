"""ns-2 movements, as setdest, BonnMotion, CORE and SUMO write them: starting places, and timed orders to move."""

import math
import re
from array import array
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from sim.errors import InputError
from sim.scenario.readers.sheet import Sheet

NUMBER = r"([-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?)"
COMMAND = re.compile(
    rf'(?:\$ns_? at {NUMBER} " ?)?\\?\$node_\((\d{{1,15}})\) '
    rf'(?:set ([xyz])_ {NUMBER}|setdest {NUMBER} {NUMBER} {NUMBER}) ?"?[ ;]*'
)

Order = tuple[float, float, float, float]
"""At a time, head for x and y at a speed."""


def read_ns2(text: str) -> Sheet:
    starts: dict[int, dict[str, float]] = defaultdict(dict)
    orders: dict[int, list[Order]] = defaultdict(list)
    for line, words in enumerate(text.splitlines(), 1):
        words = " ".join(words.partition("#")[0].lower().split())
        if "$node_" not in words and "setdest" not in words:  # such as the hop counts for $god_
            continue
        if not (command := COMMAND.fullmatch(words)):
            raise InputError(
                f'has {words[:80]!r} in line {line}. Write $node_(0) set X_ 1.5, or $ns_ at TIME "$node_(0) setdest '
                'X Y SPEED".'
            )
        time, index, axis, value, x, y, speed = command.groups("0")
        node = int(index)
        if axis == "0" and float(speed) >= 0:
            orders[node].append((float(time), float(x), float(y), float(speed)))
        elif axis != "0" and float(time) == 0:
            starts[node][axis] = float(value)
        else:
            raise InputError(
                f"moves node {node} by a jump or backwards in line {line}. Use setdest, with a speed."
            )

    rows = array("d")
    for node in sorted({*starts, *orders}):
        start = starts[node]
        if not {"x", "y"} <= start.keys():
            raise InputError(f"does not say where node {node} starts. Add $node_({node}) set X_ and set Y_.")
        for time_s, x_m, y_m in _corners(start["x"], start["y"], orders[node]):
            rows.extend((time_s, node, x_m, y_m, start.get("z", math.nan)))
    if not rows:
        raise InputError("places no node. Add $node_(0) set X_ and set Y_.")
    cells = np.reshape(rows, (-1, 5))
    if not np.isnan(cells[:, 4]).all():  # as in ns-2, a node without a Z_ is then at 0
        cells[np.isnan(cells[:, 4]), 4] = 0.0
    return Sheet(["time_s", "node", "x_m", "y_m", "z_m"], cells)


def _corners(x_m: float, y_m: float, orders: list[Order]) -> Iterator[tuple[float, float, float]]:
    """The time and place of each start and stop. An order cuts the one before it short."""
    orders = sorted(orders, key=lambda order: order[0])
    if not orders:
        yield 0.0, x_m, y_m
    ends_s = [order[0] for order in orders[1:]] + [math.inf]
    for (time_s, to_x_m, to_y_m, speed), end_s in zip(orders, ends_s, strict=False):
        yield time_s, x_m, y_m
        trip_s = math.hypot(to_x_m - x_m, to_y_m - y_m) / speed if speed else 0.0
        if time_s + trip_s > end_s:
            share = (end_s - time_s) / trip_s
            x_m, y_m = x_m + share * (to_x_m - x_m), y_m + share * (to_y_m - y_m)
        elif trip_s:
            x_m, y_m = to_x_m, to_y_m
            yield time_s + trip_s, x_m, y_m
