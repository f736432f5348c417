"""What passes between the world and a controller. Every array that a controller is shown is read-only."""

from dataclasses import dataclass
from typing import NamedTuple

from sim.arrays import Bools, Floats, Ints
from sim.physics.cell import Cell
from sim.physics.swarm import Swarm


@dataclass(frozen=True, eq=False)
class SwarmObservation(Swarm):
    """A swarm of n UAVs at the start of a slot."""

    slot: int
    slot_s: float
    latency_limit_s: float
    task_bits: Floats
    """(n) The tasks to split now; 0 for a UAV that is down."""
    backlog_bits: Floats
    """(n) Earlier slots' bits that are at each CPU or on their way to it."""
    link_backlog_bits: Floats
    """(n, n) Earlier slots' bits that each link has yet to send."""
    alive: Bools
    """(n) A UAV that is down is in range of itself alone."""
    battery_j: Floats
    """(n) The charge left; infinite without a battery."""
    position_m: Floats
    """(n, 3)"""


@dataclass(frozen=True, eq=False)
class CellObservation(Cell):
    """One UAV's cell at the start of a slot. It has m ≥ 1 devices, and m may change from slot to slot."""

    slot: int
    uav: int
    device: Ints
    """(m) The members' ids, ascending: the order in which they upload."""
    gain: Floats
    """(m) The channel's power gain in this slot, fading included."""


class CellDecision(NamedTuple):
    """A cell's decision in full. The WPT share and the airtime shares sum to at most 1."""

    offloaded: Floats
    """(m) The share of its harvest that each device spends on uploading, from 0 to 1."""
    wpt_share: float
    airtime_share: Floats
    """(m)"""


class Outcome(NamedTuple):
    """What became of one slot's tasks, known once its last piece has ended."""

    slot: int
    task_bits: float
    energy_weighted_j: float
    energy_total_j: float
    latency_s: float
    """The mean over completed bits; NaN if there are none."""
    lost_bits: float
    violated: bool
    feasible: bool
    """False when no split could have met the limit, even with no waiting."""
