"""`QGC WPL 110`, the plain-text mission of Mission Planner, MAVProxy and DroneKit."""

import math
import re
from itertools import pairwise

from sim.errors import InputError
from sim.scenario import limits
from sim.scenario.readers.mission import Item, Mission

WAYPOINT, ABOVE_SEA = 16, 0
"""Of MAV_CMD and MAV_FRAME."""


def read_waypoints(text: str) -> Mission:
    limits.check_mission(len(text))
    lines = list(enumerate(text.upper().splitlines(), 1))
    top, title = next((line, words) for line, words in lines if "QGC WPL" in words)
    if not re.search(r"QGC WPL 110\b", title):
        raise InputError(f"starts with {title[:40]!r}. Save it as QGC WPL 110.")
    rows = [(line, words.partition("#")[0].replace(";", " ").split()) for line, words in lines[top:]]
    numbered = [_item(line, cells) for line, cells in rows if cells]
    for (before, _), (index, item) in pairwise(numbered):
        if index < before:
            raise InputError(
                f"has item {index} after item {before}, in {item.place}. Put the items in order."
            )
    match numbered:
        case [(0, home), *rest] if (home.command, home.frame) == (WAYPOINT, ABOVE_SEA):
            return Mission([item for _, item in rest], (home.latitude, home.longitude), home.altitude_m)
    return Mission([item for _, item in numbered], (math.nan, math.nan), math.nan)


def _item(line: int, cells: list[str]) -> tuple[int, Item]:
    """Commas are decimal marks, unless they are all that parts the cells."""
    cells = [cell.replace(",", ".") for cell in cells] if len(cells) > 1 else cells[0].split(",")
    try:
        index, _, frame, command, *params, _ = map(float, cells)
        return int(index), Item(f"line {line}", int(command), int(frame), *params)
    except (ValueError, TypeError, OverflowError):
        raise InputError(
            f"needs twelve numbers in line {line}: index, current, frame, command, four parameters, latitude, "
            "longitude, altitude and autocontinue."
        ) from None
