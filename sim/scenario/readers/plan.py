"""QGroundControl's `.plan`, which is JSON."""

import json
import math
from collections.abc import Iterator
from typing import Any

from sim.errors import InputError
from sim.scenario import limits
from sim.scenario.readers.mission import Item, Mission

FIXED_WING = 1
"""Of MAV_TYPE."""


def read_plan(text: str) -> Mission:
    limits.check_mission(len(text))
    try:
        mission = json.loads(text)["mission"]
        speed = mission.get("cruiseSpeed" if mission.get("vehicleType") == FIXED_WING else "hoverSpeed")
        latitude, longitude, altitude = map(_number, mission.get("plannedHomePosition") or [None] * 3)
        items = [item for at, one in enumerate(mission["items"], 1) for item in _items(one, f"item {at}")]
        return Mission(items, (latitude, longitude), altitude, None if speed is None else float(speed))
    except InputError:
        raise
    except (json.JSONDecodeError, RecursionError) as error:
        raise InputError(f"is not valid JSON: {error}.") from None
    except (KeyError, TypeError, ValueError, AttributeError, OverflowError) as error:
        fault = f"it lacks {error}" if isinstance(error, KeyError) else f"{error!s:.100}"
        raise InputError(f"is JSON, but not a .plan as QGroundControl saves one: {fault}.") from None


def _items(item: dict[str, Any], place: str) -> Iterator[Item]:
    """A survey or a corridor scan holds the simple items that it was expanded to."""
    if item.get("type") != "ComplexItem":
        params = [*item["params"], *item.get("coordinate", [])]  # old plans keep the last three apart
        yield Item(place, int(item["command"]), int(item["frame"]), *map(_number, params))
    elif inner := item.get("TransectStyleComplexItem", {}).get("Items"):
        for one in inner:
            yield from _items(one, place)
    else:
        raise InputError(
            f"has the pattern {item.get('complexItemType')!s:.40} in {place}, whose path the file does not hold. "
            "Replace it by waypoints."
        )


def _number(value: Any) -> float:
    return math.nan if value is None else float(value)
