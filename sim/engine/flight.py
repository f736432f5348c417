"""The flight tier in the engine: velocities move the fleet, and all else follows as it does for given routes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sim.arrays import Floats, sealed
from sim.control.flight import FlightObservation
from sim.engine.world import Demand, Processes, World

NOBODY = Demand(np.empty((0, 3)), np.empty(0), np.empty(0))


class FlightRecord(NamedTuple):
    velocity: Floats
    """(n, 3) As it was flown."""
    too_close: bool
    episode: int
    later_slots: int


class FlightProcesses(Processes):
    """It is the last tier to observe, so the nodes on the ground have moved by then."""

    def __init__(self, world: World) -> None:
        super().__init__(world)
        assert self.scenario.flight
        self._flight = self.scenario.flight

    def observe(self) -> list[FlightObservation]:
        world, fleet = self.world, self.world.fleet
        demand = next(filter(None, (tier.demand() for tier in reversed(world.tiers.values()))), NOBODY)
        seen = FlightObservation(
            **vars(self._flight),
            slot=world.slot,
            episode=world.episode,
            position_m=fleet.position_m,
            alive=fleet.alive,
            battery_j=fleet.charge_j(),
            ground_m=sealed(demand.ground_m),
            weight=sealed(demand.weight),
            waiting_bits=sealed(demand.waiting_bits),
        )
        return [seen]

    def act(self, decisions: Sequence[Floats]) -> None:
        fleet, self._later_slots = self.world.fleet, self.scenario.slots - 1 - self.world.slot
        to_m = self._flight.after_slot_m(fleet.position_m, decisions[0], self._later_slots)
        self._to_m = fleet.steered_m = np.where(fleet.alive[:, None], to_m, fleet.position_m)
        self._too_close = bool(self._flight.too_close(fleet.position_m[fleet.alive]))

    def end_slot(self) -> FlightRecord:
        fleet = self.world.fleet
        flown_m = (self._to_m - fleet.position_m) * fleet.alive[:, None]
        return FlightRecord(
            flown_m / self.scenario.slot_s, self._too_close, self.world.episode, self._later_slots
        )
