"""A scenario in SI units, with every per-node value spelled out. Its arrays are read-only."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from zlib import crc32

import numpy as np

from sim.arrays import Floats, Ints
from sim.physics.flight import Rotor
from sim.scenario.spec import EventKind, RandomEvents, Spec


def stream(seed: int, name: str, episode: int = 0) -> np.random.Generator:
    """The random stream of one purpose. Episode 0 is the run that is judged, and training uses the others."""
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(crc32(name.encode()), episode)))


@dataclass(frozen=True, eq=False)
class Paths:
    """Timed points, sorted by node and time, between which nodes move in straight lines. Every node has one."""

    node: Ints
    time_s: Floats
    point_m: Floats
    loop: bool


@dataclass(frozen=True, eq=False)
class Walk:
    """Random-waypoint motion, inside a box or within a radius of each node's start."""

    speed_m_per_s: Floats
    pause_s: float
    area_m: Floats
    """[[x low, x high], [y low, y high]]"""
    radius_m: float | None


@dataclass(frozen=True, eq=False)
class Uavs:
    count: int
    position_m: Floats
    cpu_bits_per_s: Floats
    cpu_j_per_bit: Floats
    wpt_power_w: Floats
    battery_j: Floats | None
    motion: Paths | None
    rotor: Rotor


@dataclass(frozen=True, eq=False)
class Links:
    """Per-node values are the receiver's. One of `rate_bps` and `power_w` is set."""

    range_m: float
    carrier_hz: Floats
    gain: Floats | None
    rate_bps: Floats | None
    power_w: Floats | None
    bandwidth_hz: Floats
    noise_w_per_hz: Floats


@dataclass(frozen=True, eq=False)
class Tasks:
    count: int
    limit_s: float
    low_bits: float
    high_bits: float
    trace_bits: Floats | None

    def draw(self, rng: np.random.Generator, slots: Ints) -> Floats:
        """(slots, UAVs) The new tasks of these slots."""
        if self.trace_bits is not None:
            return self.trace_bits[slots]
        return rng.uniform(self.low_bits, self.high_bits, (len(slots), self.count))


@dataclass(frozen=True, eq=False)
class Channel:
    antenna_gain: float
    carrier_hz: float
    path_loss_exponent: float
    rician_k: float | None
    """0 for Rayleigh fading, and None for none."""
    gain_trace: Floats | None
    noise_w: float
    bps_per_nat: float


@dataclass(frozen=True, eq=False)
class Devices:
    count: int
    position_m: Floats
    range_m: float | None
    weight: Floats
    harvest_efficiency: Floats
    cycles_per_bit: Floats
    capacitance: Floats
    motion: Paths | Walk | None
    channel: Channel


@dataclass(frozen=True, eq=False)
class Event:
    """Something that happens to a node, to the link between `node` and `peer`, or to the weights."""

    time_s: float
    kind: EventKind
    node: int = -1
    peer: int = -1
    weight: Floats | None = None
    at_random: bool = False


@dataclass(frozen=True, eq=False)
class Scenario:
    """A world and the length of its run. It has a swarm tier if it has `links`, and a cell tier if `devices`."""

    name: str
    folder: Path
    """Where the file's relative paths start."""
    spec: Spec
    """The file in full, in its own units."""
    traces: Mapping[str, Floats]
    """The tables read from other files, by the key that names them and in its units."""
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
    events: tuple[Event, ...]
    random_events: RandomEvents | None

    @property
    def tiers(self) -> tuple[str, ...]:
        return ("cell",) * (self.devices is not None) + ("swarm",) * (self.links is not None)

    @property
    def changing(self) -> bool:
        """Whether anything moves, runs on a battery or has events."""
        moves = self.uavs.motion or (self.devices and self.devices.motion)
        return bool(moves or self.events or self.random_events or self.uavs.battery_j is not None)

    def rng(self, name: str, episode: int = 0) -> np.random.Generator:
        """This seed's random stream for one purpose."""
        return stream(self.seed, name, episode)

    def __repr__(self) -> str:
        devices = self.devices.count if self.devices else 0
        return f"<Scenario {self.name}: {self.uavs.count} UAVs, {devices} devices, {self.slots} slots>"
