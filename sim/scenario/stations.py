"""Ground stations: servers that stand still, never fail, and whose energy no battery pays for."""

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from sim.arrays import Floats
from sim.errors import InputError
from sim.scenario import limits
from sim.scenario.file_keys import Placement
from sim.scenario.nodes import Nodes
from sim.scenario.placement import place_on_ground
from sim.scenario.values import CAPACITANCE, GIGA, Keys, PerNode, Point, Whole, Within


class StationKeys(Keys):
    count: Annotated[Whole, Field(ge=1, le=limits.STATIONS)] | None = None
    """Default: the number of positions, or 1."""
    positions_m: Annotated[list[Point], Field(min_length=1, max_length=limits.STATIONS)] | None = None
    """[x, y, z] of each station's antenna."""
    positions: Placement | None = None
    """A file, or `"random"`, which draws positions on the ground from the seed, over `area_m`."""
    cpu_ghz: Annotated[PerNode, Within(1e-6, 1e4)] = 50.0
    """F. Our choice."""
    capacitance: Annotated[PerNode, CAPACITANCE] = 1e-30
    """k: a CPU draws k F³ watts. That is reported, and is no part of a task's cost. Our choice."""


@dataclass(frozen=True, eq=False)
class Stations:
    count: int
    position_m: Floats
    cpu_hz: Floats
    j_per_cycle: Floats


def fill_station_defaults(stations: dict[str, Any]) -> None:
    if "positions_m" not in stations and "positions" not in stations:
        raise InputError("[stations] says nothing of where they stand. Add positions_m = [[x, y, z], ...].")
    stations.setdefault("count", len(stations.get("positions_m", ())) or 1)


def build_stations(keys: StationKeys | None, nodes: Nodes) -> Stations:
    if keys is None:
        return Stations(0, np.empty((0, 3)), np.empty(0), np.empty(0))
    position_m = place_on_ground(keys.positions_m, keys.positions, nodes)
    cpu_hz = nodes.values(keys, "stations.cpu_ghz", GIGA)
    return Stations(nodes.count, position_m, cpu_hz, nodes.values(keys, "stations.capacitance") * cpu_hz**2)
