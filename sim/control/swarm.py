"""The swarm tier's contract: how UAVs split their tasks. Every array that a controller is shown is read-only."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from sim.arrays import Bools, Floats, Ints
from sim.control.controller import Controller
from sim.control.decisions import SUM_TOLERANCE, DecisionError, numbers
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
    """False when it is proven that no split could have met the limit, even with no backlog."""
    split_bits: float
    """The bits that were there to split. The rest of `task_bits` were meant for a UAV that was down."""


class SwarmController(Controller):
    """Splits each UAV's task among the UAVs in its range."""

    tier = "swarm"
    ignores_queues: bool = False
    """Whether results from a world where pieces wait must say that this controller assumes they do not."""

    @abstractmethod
    def decide(self, seen: SwarmObservation) -> Floats:
        """(n, n) The share of its task that each UAV (row) gives to each UAV (column). Rows sum to 1."""

    def caveat(self) -> str | None:
        return "ignores queues" if self.ignores_queues and self.scenario.queueing != "none" else None


class Shares(NamedTuple):
    """The entries of a split that are not zero, row by row."""

    source: Ints
    target: Ints
    share: Floats


def checked_split(split: Any, seen: SwarmObservation) -> Shares:
    count = len(seen.task_bits)
    flat = numbers(split, (count, count), "the split").ravel()
    (entries,) = (flat != 0).nonzero()
    source, target = np.divmod(entries, count)
    share, allowed = flat[entries], seen.in_range.ravel()[entries]
    total = np.bincount(source, share, count)
    whole = abs(total - 1) <= SUM_TOLERANCE
    if whole.all() and (allowed & (share > 0)).all():
        return Shares(source, target, share / total[source])

    for wrong, fault in (
        (~np.isfinite(share), "is not a finite number"),
        (share < 0, "is negative"),
        (~allowed, "goes out of range. Give shares only where seen.in_range is true"),
    ):
        if wrong.any():
            at = wrong.argmax()
            raise DecisionError(f"UAV {source[at]}'s share of {share[at]:g} for UAV {target[at]} {fault}.")
    uav = whole.argmin()
    raise DecisionError(f"UAV {uav}'s shares sum to {total[uav]:.9g}, but each row must sum to 1.")
