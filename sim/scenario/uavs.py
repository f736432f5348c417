"""The UAVs, which every tier shares: their keys, their defaults and their building."""

import math
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from sim.arrays import Floats, sealed
from sim.errors import InputError
from sim.physics.flight import Rotor
from sim.physics.mobility import MobilityModel, Paths
from sim.scenario import limits
from sim.scenario.file_keys import Placement
from sim.scenario.flight import NOT_WITH_ROUTES, FlightLimitKeys
from sim.scenario.motion import ROUTE_SPEED_M_PER_S, TrackKeys, track_rows, tracked_paths
from sim.scenario.nodes import Nodes
from sim.scenario.placement import positions_m
from sim.scenario.values import (
    CAPACITANCE,
    GIGA,
    PHYSICAL,
    Keys,
    Length,
    PerNode,
    Point,
    Positive,
    Power,
    TableSet,
    Whole,
    Within,
)


class GridKeys(Keys):
    rows: Annotated[Whole, Field(ge=1, le=limits.UAVS)] | None = None
    """Filled row by row, ⌈count/rows⌉ to a row. Default: ⌊√count⌋."""
    spacing_m: Length = 100.0
    """Between neighbours in a row or a column. Our choice."""
    altitude_m: Length | None = None
    """Default: 100, or 2.5 above devices. Our choice."""


class UavMotionKeys(TrackKeys):
    waypoints_m: list[list[Point]] | None = None
    """For each UAV, the points [x, y, z] that it flies through from its position. With none, it hovers."""
    offsets_m: list[Point] | None = None
    """One route for all UAVs, as points relative to each one's position."""
    speed_m_per_s: Annotated[PerNode, PHYSICAL] | None = None
    """Along waypoints, offsets or a mission. Default: a `.plan`'s own, or 10, near the speed of least power."""
    loop: bool = True
    """Whether a UAV returns to its position and flies its route again, or hovers at the end."""


class FlightKeys(Keys):
    blade_power_w: Power = 79.86
    """P₀. Zeng, Xu and Zhang (2019), as are the rest."""
    induced_power_w: Power = 88.63
    """Pᵢ."""
    tip_speed_m_per_s: Positive = 120.0
    """U."""
    induced_speed_m_per_s: Positive = 4.03
    """v₀."""
    drag_ratio: Power = 0.6
    """d₀."""
    air_kg_per_m3: Positive = 1.225
    """ρ."""
    solidity: Positive = 0.05
    """s."""
    disc_area_m2: Positive = 0.503
    """A."""


class UavKeys(FlightLimitKeys):
    count: Annotated[Whole, Field(ge=1, le=limits.UAVS)] | None = None
    """Default: the number of positions, or 1."""
    grid: GridKeys | None = None
    """The default placement."""
    positions_m: Annotated[list[Point], Field(min_length=1, max_length=limits.UAVS)] | None = None
    """[x, y, z] of each UAV."""
    positions: Placement | None = None
    """A file, or `"random"`, which draws the positions from the seed, over `area_m`."""
    altitude_m: Annotated[PerNode, Within(0, 1e8)] | None = None
    """Of `positions` that have no heights. Default: 100, or 2.5 above devices. Our choice."""
    cpu_ghz: Annotated[PerNode, Within(1e-6, 1e4)] = 2.0
    """f. Swarm paper."""
    cycles_per_bit: Annotated[PerNode, PHYSICAL] = 400.0
    """c. Swarm paper."""
    capacitance: Annotated[PerNode, CAPACITANCE] = 1e-27
    """k: a CPU draws k f³ watts. Swarm paper."""
    wpt_power_w: Annotated[PerNode, Within(0, 1e6)] = 3.0
    """P, radiated during the WPT phase. Cell paper."""
    battery_j: Annotated[PerNode, Within(1e-6, 1e15)] | None = None
    """The charge at the start. Default: no battery."""
    motion: UavMotionKeys | None = None
    """Default: UAVs hover."""
    flight: FlightKeys = Field(default_factory=FlightKeys)
    """The airframe, which matters in a changing world."""


@dataclass(frozen=True, eq=False)
class Uavs:
    count: int
    position_m: Floats
    cpu_bits_per_s: Floats
    cpu_j_per_bit: Floats
    wpt_power_w: Floats
    battery_j: Floats | None
    motion: MobilityModel | None
    rotor: Rotor


def default_altitude(data: dict[str, Any], altitude_m: float) -> None:
    """Let UAVs fly at this altitude, unless the file or an earlier default says otherwise."""
    uavs = data["uavs"]
    if "positions" in uavs:
        uavs.setdefault("altitude_m", altitude_m)
    elif "altitude_m" in uavs:
        raise InputError(
            'uavs.altitude_m is for uavs.positions = "random", or a file. For a grid, set uavs.grid.altitude_m.'
        )
    elif "positions_m" not in uavs:
        uavs.setdefault("grid", {}).setdefault("altitude_m", altitude_m)


def _fill_defaults(data: dict[str, Any]) -> None:
    uavs = data["uavs"]
    uavs.setdefault("count", len(uavs.get("positions_m", ())) or 1)
    default_altitude(data, 100.0)
    if "motion" in uavs and "track" not in uavs["motion"]:
        uavs["motion"].setdefault("speed_m_per_s", ROUTE_SPEED_M_PER_S)
    if "grid" in uavs:
        uavs["grid"].setdefault("rows", math.isqrt(uavs["count"]))


UAVS = TableSet(
    tables=("uavs",),
    alternatives=(
        ("uavs.grid", "uavs.positions_m", "uavs.positions"),
        ("uavs.grid", "uavs.positions_m", "uavs.altitude_m"),
        ("uavs.motion.waypoints_m", "uavs.motion.offsets_m", "uavs.motion.track"),
        *NOT_WITH_ROUTES,
    ),
    fill_defaults=_fill_defaults,
)


def build_uavs(keys: UavKeys, nodes: Nodes) -> Uavs:
    position_m = nodes.place(keys.positions_m or _positions_m(keys, nodes))
    frequency = nodes.values(keys, "uavs.cpu_ghz", GIGA)
    cycles = nodes.values(keys, "uavs.cycles_per_bit")
    paths = _paths(keys.motion, nodes, position_m) if keys.motion else None
    return Uavs(
        count=nodes.count,
        position_m=position_m,
        cpu_bits_per_s=sealed(frequency / cycles),
        cpu_j_per_bit=sealed(nodes.values(keys, "uavs.capacitance") * cycles * frequency**2),
        wpt_power_w=nodes.values(keys, "uavs.wpt_power_w"),
        battery_j=None if keys.battery_j is None else nodes.values(keys, "uavs.battery_j"),
        motion=nodes.model("uavs.motion", MobilityModel, paths),
        rotor=Rotor(**keys.flight.model_dump()),
    )


def _positions_m(keys: UavKeys, nodes: Nodes) -> Floats:
    if keys.positions:
        return positions_m(keys.positions, nodes, nodes.values(keys, "uavs.altitude_m"))
    assert keys.grid and keys.grid.rows
    row, column = np.divmod(np.arange(nodes.count), -(-nodes.count // keys.grid.rows))
    altitude_m = np.full(nodes.count, keys.grid.altitude_m)
    return np.column_stack([column * keys.grid.spacing_m, row * keys.grid.spacing_m, altitude_m])


def _paths(motion: UavMotionKeys, nodes: Nodes, start_m: Floats) -> Paths:
    speed = None if motion.speed_m_per_s is None else nodes.values(motion, "uavs.motion.speed_m_per_s")
    if len(track := track_rows(motion, nodes, start_m[:, 2], speed)):
        return tracked_paths(track, start_m)
    if motion.offsets_m is not None:
        routes = [start + np.reshape(motion.offsets_m, (-1, 3)) for start in start_m]
    elif motion.waypoints_m is not None:
        nodes.check_length("uavs.motion.waypoints_m", len(motion.waypoints_m))
        routes = [np.reshape(route, (-1, 3)) for route in motion.waypoints_m]
    else:
        raise InputError("uavs.motion needs waypoints_m, offsets_m or track.")
    assert speed is not None
    rows = []
    for node, (start, route) in enumerate(zip(start_m, routes, strict=True)):
        points = np.vstack([start, route, start] if motion.loop else [start, route])
        flown_m = np.linalg.norm(np.diff(points, axis=0, prepend=points[:1]), axis=1).cumsum()
        rows.append(np.column_stack([flown_m / speed[node], np.full(len(points), node), points]))
    return Paths(np.vstack(rows), motion.loop)
