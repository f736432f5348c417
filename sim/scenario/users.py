"""The users tier's part of a scenario: the keys, defaults and building of ground users."""

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from sim.arrays import Floats, sealed
from sim.errors import InputError
from sim.physics.groups import Groups
from sim.physics.mobility import MobilityModel, Motion, Walk
from sim.physics.users import Prices
from sim.scenario import limits
from sim.scenario.cell import DeviceMotionKeys, random_walk
from sim.scenario.file_keys import Placement
from sim.scenario.motion import track_rows, tracked_paths
from sim.scenario.nodes import Nodes, stream
from sim.scenario.placement import place_on_ground
from sim.scenario.stations import Stations, fill_station_defaults
from sim.scenario.uavs import Uavs
from sim.scenario.user_radio import Radio, RadioKeys, build_radio, fill_radio_defaults
from sim.scenario.user_tasks import UserTaskKeys, UserTasks, build_user_tasks
from sim.scenario.values import (
    CAPACITANCE,
    GIGA,
    PHYSICAL,
    Keys,
    Length,
    PerNode,
    Point,
    Power,
    TableSet,
    Whole,
    Within,
)

MOTION_STREAM = "motion of users"


class UserMotionKeys(DeviceMotionKeys):
    groups: Annotated[Whole, Field(ge=1, le=limits.USERS)] | None = None
    """Users are dealt in turn to this many groups, whose centres start anywhere and walk. Default: each alone."""
    spread_m: Length | None = None
    """The standard deviation of a member's offset from its group's centre, in x and in y. Default: 50."""


class CostKeys(Keys):
    user_s_per_j: Power = 1.0
    """What a joule of the user's costs, in seconds."""
    uav_s_per_j: Power = 0.0
    """What a joule of a UAV's costs."""
    late_s: Power = 1.0
    """What it costs to be late."""


class UserKeys(Keys):
    count: Annotated[Whole, Field(ge=1, le=limits.USERS)] | None = None
    """Default: the number of positions, or 30."""
    positions_m: Annotated[list[Point], Field(min_length=1, max_length=limits.USERS)] | None = None
    """[x, y, z] of each user."""
    positions: Placement | None = None
    """A file, or `"random"`, the default, which draws positions on the ground from the seed, over `area_m`."""
    cpu_ghz: Annotated[PerNode, Within(1e-6, 1e4)] = 1.0
    """The highest clock."""
    capacitance: Annotated[PerNode, CAPACITANCE] = 1e-27
    """k: at the clock f, a CPU draws k f³ watts."""
    power_w: Annotated[PerNode, Within(1e-9, 1e6)] = 0.1
    """The radio's highest power."""
    battery_j: Annotated[PerNode, Within(1e-6, 1e15)] | None = None
    """The charge at the start. Default: no battery."""
    range_m: Length | None = None
    """A user cannot upload to a node that is farther than this. Default: no limit."""
    weight: Annotated[PerNode, PHYSICAL] = 1.0
    """What the cost of the user's tasks is multiplied by."""
    motion: UserMotionKeys | None = None
    """Default: users stand."""
    tasks: UserTaskKeys = Field(default_factory=UserTaskKeys)
    radio: RadioKeys = Field(default_factory=RadioKeys)
    cost: CostKeys = Field(default_factory=CostKeys)


@dataclass(frozen=True, eq=False)
class Users:
    count: int
    position_m: Floats
    cpu_hz: Floats
    capacitance: Floats
    power_w: Floats
    battery_j: Floats | None
    weight: Floats
    motion: MobilityModel | None
    tasks: UserTasks
    radio: Radio
    prices: Prices
    server_hz: Floats
    """(n) Of the nodes that serve them: the UAVs, and then the stations."""
    uav_j_per_cycle: Floats
    """(n) 0 for a station."""


def _fill_defaults(data: dict[str, Any]) -> None:
    users, motion = data["users"], data["users"].get("motion", {})
    users.setdefault("count", len(users.get("positions_m", ())) or 30)
    if "groups" in motion:
        motion.setdefault("spread_m", 50.0)
        for key in users.keys() & {"positions_m", "positions"}:
            raise InputError(f"users.motion.groups places the users itself. Remove it, or users.{key}.")
    elif "spread_m" in motion:
        raise InputError("users.motion.spread_m has no effect without users.motion.groups. Add that key.")
    data.setdefault("slot_s", 1.0)
    fill_radio_defaults(users["radio"])
    if "stations" in data:
        fill_station_defaults(data["stations"])


USERS = TableSet(
    tables=("users", "stations"),
    alternatives=(
        ("users.positions_m", "users.positions"),
        ("stations.positions_m", "stations.positions"),
        ("users.motion.area_m", "users.motion.radius_m", "users.motion.track"),
        ("users.motion.groups", "users.motion.radius_m", "users.motion.track"),
        ("users.motion.spread_m", "users.motion.radius_m", "users.motion.track"),
        ("users.tasks.arrivals.probability", "users.tasks.arrivals.poisson_per_s"),
        ("users.radio.noise_dbm", "users.radio.noise_dbm_per_hz"),
    ),
    fill_defaults=_fill_defaults,
)


def build_users(keys: UserKeys, nodes: Nodes, uavs: Uavs, stations: Stations) -> Users:
    servers = uavs.count + stations.count
    if nodes.count * servers > limits.USER_PAIRS:
        raise InputError(
            f"{nodes.count:,} users and {servers:,} UAVs and stations make {nodes.count * servers:,} pairs, but the "
            f"limit is {limits.USER_PAIRS:,}. Lower one of the counts."
        )
    position_m, motion = _placed(keys, nodes)
    uav_hz = nodes.arrays["uavs.cpu_ghz"] * GIGA
    return Users(
        count=nodes.count,
        position_m=position_m,
        cpu_hz=nodes.values(keys, "users.cpu_ghz", GIGA),
        capacitance=nodes.values(keys, "users.capacitance"),
        power_w=nodes.values(keys, "users.power_w"),
        battery_j=None if keys.battery_j is None else nodes.values(keys, "users.battery_j"),
        weight=nodes.values(keys, "users.weight"),
        motion=nodes.model("users.motion", MobilityModel, motion),
        tasks=build_user_tasks(keys.tasks, nodes, servers),
        radio=build_radio(keys.radio, keys.range_m, nodes),
        prices=Prices(**keys.cost.model_dump()),
        server_hz=sealed(np.append(uav_hz, stations.cpu_hz)),
        uav_j_per_cycle=sealed(
            np.append(nodes.arrays["uavs.capacitance"] * uav_hz**2, np.zeros(stations.count))
        ),
    )


def _placed(keys: UserKeys, nodes: Nodes) -> tuple[Floats, MobilityModel | None]:
    """Where the users start, and how they move."""
    if keys.motion and keys.motion.groups:
        groups = _groups(keys.motion, nodes)
        first_world = Motion(groups, np.zeros((nodes.count, 3)), stream(nodes.seed, MOTION_STREAM))
        return nodes.place(first_world.position_m(0.0)), groups
    track = track_rows(keys.motion, nodes)
    tracked, first_rows = np.unique(track[:, 1], return_index=True)
    if len(tracked) == nodes.count:
        start_m = nodes.place(track[first_rows, 2:])
    else:
        start_m = place_on_ground(keys.positions_m, keys.positions, nodes)
    return start_m, tracked_paths(track, start_m) if len(track) else random_walk(keys.motion, nodes, start_m)


def _groups(keys: UserMotionKeys, nodes: Nodes) -> Groups:
    assert keys.groups and keys.spread_m is not None
    if not (area_m := keys.area_m or nodes.area_m):
        raise InputError(
            "users.motion.groups has no area to move over. "
            "Add area_m = [[x low, x high], [y low, y high]] above the first table."
        )
    speed = nodes.values(keys, "users.motion.speed_m_per_s")[: keys.groups]  # that of each one's first member
    centres = Walk(speed, keys.pause_s, sealed(np.array(area_m, float)), None)
    return Groups(np.arange(nodes.count) % keys.groups, keys.spread_m, centres)
