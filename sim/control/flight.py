"""The flight tier's contract: each UAV's velocity. What a controller is shown is read-only."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from sim.arrays import Bools, Floats
from sim.control.controller import Controller
from sim.control.decisions import DecisionError, numbers
from sim.physics.flight import Flight

SPEED_TOLERANCE = 1e-6
"""Wide enough for velocities in single precision. One within it is slowed to the limit."""


@dataclass(frozen=True, eq=False)
class FlightObservation(Flight):
    """The n UAVs with their limits at the start of a slot, and the g users that they serve, or else the g devices."""

    slot: int
    episode: int
    """0 in a run. Training and the environments play others."""
    position_m: Floats
    """(n, 3)"""
    alive: Bools
    """(n) A UAV that is down stays where it is."""
    battery_j: Floats
    """(n) Infinite without a battery."""
    ground_m: Floats
    """(g, 3)"""
    weight: Floats
    """(g) What each one's work counts for; 0 while it is off."""
    waiting_bits: Floats
    """(g) The work that each user has yet to compute or upload. A device has none, as it never runs out."""


class FlightOutcome(NamedTuple):
    """What became of a slot, known once its work has ended. Its velocities affect the gains of later slots only."""

    slot: int
    flight_j: Floats
    """(n)"""
    too_close: bool
    """Whether two UAVs began it nearer than `min_separation_m`."""
    ground: Any
    """The outcome of the users' tier, or else of the cells'; None if there is none."""


class FlightController(Controller):
    """Flies all UAVs. It is asked once in each slot."""

    tier = "flight"

    @abstractmethod
    def decide(self, seen: FlightObservation) -> ArrayLike:
        """(n, 3) Each UAV's velocity until the next slot, in m/s; or (n, 2) for level flight."""


def checked_velocity(decision: Any, seen: FlightObservation) -> Floats:
    """(n, 3) The velocities, with 0 for a UAV that is down."""
    count, name = len(seen.position_m), "the array of velocities"
    try:
        velocity = np.pad(numbers(decision, (count, 2), name), ((0, 0), (0, 1)))
    except DecisionError:
        velocity = numbers(decision, (count, 3), name)
    for uav in np.flatnonzero(~np.isfinite(velocity).all(axis=1))[:1]:
        raise DecisionError(f"UAV {uav}'s velocity is {velocity[uav].tolist()}, but must be finite.")
    with np.errstate(over="ignore"):
        speed = np.linalg.norm(velocity, axis=1)
    for uav in np.flatnonzero(speed > seen.max_speed_m_per_s * (1 + SPEED_TOLERANCE))[:1]:
        raise DecisionError(
            f"UAV {uav}'s speed is {speed[uav]:.7g} m/s, but uavs.max_speed_m_per_s is "
            f"{seen.max_speed_m_per_s[uav]:g}. The limit is on the velocity's length, not on each axis."
        )
    return seen.within_speed(velocity) * seen.alive[:, None]
