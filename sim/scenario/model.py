"""A scenario in SI units, with every per-node value spelled out. Its arrays are read-only."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from sim.arrays import Floats
from sim.physics.flight import Flight
from sim.physics.model import Model
from sim.scenario.cell import Devices
from sim.scenario.events import Event, RandomEventKeys
from sim.scenario.inputs import Inputs
from sim.scenario.nodes import stream
from sim.scenario.spec import Spec
from sim.scenario.stations import Stations
from sim.scenario.swarm import Links, Tasks
from sim.scenario.uavs import Uavs
from sim.scenario.users import Users
from sim.scenario.values import Keys


@dataclass(frozen=True, eq=False)
class Scenario:
    """A world and the length of its run."""

    name: str
    folder: Path
    """Where the file's relative paths start."""
    spec: Spec
    """The file in full, in its own units."""
    traces: Mapping[str, Floats]
    """The tables read from other files, by the key that names them."""
    inputs: Inputs
    """What was understood of those files."""
    arrays: Mapping[str, Floats]
    """The values of `settings` that are spelled out, by key."""
    models: Mapping[str, Model]
    """The user's own, by the key that each replaces."""
    seed: int
    slots: int
    slot_s: float
    warmup_slots: int
    queueing: str
    bounds: bool
    uavs: Uavs
    links: Links | None
    tasks: Tasks
    devices: Devices | None
    users: Users | None
    stations: Stations
    flight: Flight | None
    events: tuple[Event, ...]
    random_events: RandomEventKeys | None

    @cached_property
    def settings(self) -> Any:
        """The file's keys as read-only attributes, in its units, with per-node values as arrays."""
        return _spelled_out(self.spec, "", self.arrays)

    @property
    def model_names(self) -> dict[str, str]:
        """The `[models]` table, by keys such as `tasks.arrivals`."""
        return {
            f"{table}.{key}": name for table, keys in self.spec.models.items() for key, name in keys.items()
        }

    @property
    def changing(self) -> bool:
        """Whether anything moves, runs on a battery or has events."""
        moves = self.flight or any(one and one.motion for one in (self.uavs, self.devices, self.users))
        batteries = any(one and one.battery_j is not None for one in (self.uavs, self.users))
        return bool(moves or self.events or self.random_events or batteries)

    def rng(self, name: str, episode: int = 0) -> np.random.Generator:
        """This seed's random stream for one purpose."""
        return stream(self.seed, name, episode)

    def __repr__(self) -> str:
        devices = self.devices.count if self.devices else 0
        users = f"{self.users.count} users, " if self.users else ""
        return f"<Scenario {self.name}: {self.uavs.count} UAVs, {devices} devices, {users}{self.slots} slots>"


def _spelled_out(value: Any, key: str, arrays: Mapping[str, Floats]) -> Any:
    if key in arrays:
        return arrays[key]
    if isinstance(value, Keys):
        inside = {name: _spelled_out(inner, f"{key}.{name}".lstrip("."), arrays) for name, inner in value}
        return value.model_copy(update=inside)
    if isinstance(value, list):
        return tuple(_spelled_out(inner, f"{key}[{index}]", arrays) for index, inner in enumerate(value))
    return value
