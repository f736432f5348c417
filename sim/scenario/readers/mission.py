"""A MAVLink mission, flown once by a multicopter over flat ground: in straight lines, with no time to accelerate."""

import math
import re
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sim.errors import InputError
from sim.scenario.readers.geodesy import Place, distance_m, is_place
from sim.scenario.readers.sheet import Sheet

NO_EFFECT_ON_FLIGHT = re.compile(
    r"CAM|IMAGE|VIDEO|GIMBAL|MOUNT|ROI|RELAY|SERVO|ACTUATOR|TRIGGER|GRIPPER|SPRAYER|WINCH|LOGGING|ILLUMINATOR|FENCE"
    r"|OBLIQUE_SURVEY|VTOL_TRANSITION|^CONDITION_(YAW|GATE|DISTANCE)|^DO_(LAND|RETURN_PATH)_START|^JUMP_TAG"
)
"""The commands that work a payload or mark a place in the list."""
ABOVE_SEA = ("GLOBAL", "GLOBAL_INT")
CLIMB, DESCENT, DEFAULT_SPEED = 2, 3, -2
"""Of DO_CHANGE_SPEED: two values of its first parameter, and one of its second."""


class Item(NamedTuple):
    place: str
    """Where it stands in the file."""
    command: int
    frame: int
    first: float
    second: float
    third: float
    fourth: float
    latitude: float
    longitude: float
    altitude_m: float


@dataclass(frozen=True)
class Mission:
    items: list[Item]
    home: Place
    home_altitude_m: float
    """Above the sea. It is NaN if the file does not say, and so is `home`."""
    speed_m_per_s: float | None = None


def fly(mission: Mission, speed_m_per_s: float, ground_m: float | None) -> Sheet:
    """The timed points of the flight. `ground_m` replaces home's altitude."""
    commands = [(_name("MAV_CMD", item.command), item) for item in mission.items]
    commands = [(name, item) for name, item in commands if not NO_EFFECT_ON_FLIGHT.search(name)]
    located = [item for name, item in commands if re.search("WAYPOINT|TAKEOFF|LOITER|LAND", name)]
    home = next(filter(_is_set, [mission.home, *((one.latitude, one.longitude) for one in located)]), None)
    if not home or not commands:
        raise InputError("has no waypoint to fly to. Add one.")
    warnings: list[str] = []
    if ground_m is None:
        ground_m = mission.home_altitude_m if _is_set(mission.home) else math.nan
        above_sea = [item.altitude_m for item in located if _name("MAV_FRAME", item.frame) in ABOVE_SEA]
        if above_sea and max(above_sea) < ground_m:
            warnings.append(
                f"puts every waypoint below its home, which is {ground_m:g} m above the sea, so their altitudes "
                "are read as heights above home. If they are not, add ground_m beside file."
            )
            ground_m = 0.0

    uav = _Multicopter(_checked(home, "its home"), ground_m, _speed(speed_m_per_s, "its top"))
    for name, item in commands:
        uav.obey(name, item)
        if name == "NAV_LOITER_UNLIM":
            break
    names = ["time_s", "latitude", "longitude", "z_m"]
    return Sheet(names, np.array(uav.points), heights_above="ground", warnings=warnings)


class _Multicopter:
    def __init__(self, home: Place, ground_m: float, speed_m_per_s: float) -> None:
        self.home, self.ground_m, self.default_speed = home, ground_m, speed_m_per_s
        self.time_s, self.at, self.height_m = 0.0, home, 0.0
        self.speed, self.vertical_speed = speed_m_per_s, dict[float, float]()
        self.points = [(0.0, *home, 0.0)]

    def obey(self, name: str, item: Item) -> None:
        match name:
            case "NAV_TAKEOFF" | "NAV_VTOL_TAKEOFF":
                self.go(self.at, self.height_of(item))
                self.go(self.place_of(item), self.height_m)
            case "NAV_WAYPOINT" | "NAV_LOITER_TIME" | "NAV_LOITER_UNLIM":
                self.go(self.place_of(item), self.height_of(item))
                self.hold(item.first)
            case "NAV_LAND" | "NAV_VTOL_LAND" | "NAV_RETURN_TO_LAUNCH":
                self.go(self.place_of(item) if name.endswith("LAND") else self.home, self.height_m)
                self.go(self.at, 0.0)
            case "NAV_DELAY" | "CONDITION_DELAY" if not item.first < 0:  # −1 waits for a time of day
                self.hold(item.first)
            case "DO_CHANGE_SPEED":
                self.change_speed(item)
            case _:
                raise InputError(
                    f"has the command MAV_CMD_{name} in {item.place}, which would change the flight in a way that "
                    "is not simulated. Replace it by waypoints and holds, or remove it."
                )

    def go(self, to: Place, height_m: float) -> None:
        across_m, up_m = distance_m(self.at, to), height_m - self.height_m
        if vertical := self.vertical_speed.get(CLIMB if up_m > 0 else DESCENT):
            self.time_s += max(across_m / self.speed, abs(up_m) / vertical)
        else:
            self.time_s += math.hypot(across_m, up_m) / self.speed
        self.at, self.height_m = to, height_m
        self.points.append((self.time_s, *to, height_m))

    def hold(self, seconds: float) -> None:
        if seconds > 0:
            self.time_s += seconds
            self.points.append((self.time_s, *self.at, self.height_m))

    def change_speed(self, item: Item) -> None:
        """Any other speed that is not above 0 means no change."""
        if item.second > 0 or item.second == DEFAULT_SPEED:
            speed = _speed(item.second, item.place) if item.second > 0 else 0.0
            if item.first in (CLIMB, DESCENT):
                self.vertical_speed[item.first] = speed
            else:
                self.speed = speed or self.default_speed

    def place_of(self, item: Item) -> Place:
        place = (item.latitude, item.longitude)
        if "GLOBAL" not in (frame := _name("MAV_FRAME", item.frame)) and frame != "MISSION":
            raise InputError(
                f"has the frame MAV_FRAME_{frame} in {item.place}. Use one of MAV_FRAME_GLOBAL's."
            )
        return _checked(place, item.place) if _is_set(place) else self.at

    def height_of(self, item: Item) -> float:
        if math.isnan(item.altitude_m):
            return self.height_m
        if _name("MAV_FRAME", item.frame) not in ABOVE_SEA:
            return item.altitude_m
        if math.isnan(self.ground_m):
            raise InputError(
                f"gives an altitude above the sea in {item.place}, but none for home. Add ground_m beside file."
            )
        return item.altitude_m - self.ground_m


def _name(enumeration: str, number: int) -> str:
    from pymavlink.dialects.v20.ardupilotmega import enums

    entry = enums[enumeration].get(number)
    return str(entry.name.removeprefix(f"{enumeration}_") if entry else number)


def _is_set(place: Place) -> bool:
    """Autopilots take 0, 0 and NaN for wherever the vehicle is."""
    return any(place) and not any(map(math.isnan, place))


def _checked(place: Place, where: str) -> Place:
    if not is_place(*place):
        raise InputError(
            f"has the latitude {place[0]:g} and longitude {place[1]:g} in {where}. Give degrees."
        )
    return place


def _speed(speed_m_per_s: float, where: str) -> float:
    if not 1e-6 <= speed_m_per_s <= 1e6:
        raise InputError(f"has the speed {speed_m_per_s:g} m/s at {where}. Give one above 0.")
    return speed_m_per_s
