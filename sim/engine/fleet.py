"""The UAVs as aircraft: where they are, whether they are up, and what flight takes from their batteries."""

from collections.abc import Callable
from functools import partial
from math import inf
from typing import NamedTuple

import numpy as np

from sim.arrays import Bools, Floats, sealed
from sim.engine.battery import Battery
from sim.engine.clock import Clock
from sim.physics.flight import flight_power_w
from sim.physics.mobility import Motion
from sim.scenario import Scenario


class FleetRecord(NamedTuple):
    """The UAVs in one slot of a changing world. The fields are columns of the `uavs` table."""

    flight_j: Floats
    battery_j: Floats
    alive: Bools
    down_s: Floats


class Fleet:
    """A UAV that is down holds its position and draws no power. On its return it is back on any given route."""

    def __init__(
        self, clock: Clock, scenario: Scenario, episode: int, on_empty: Callable[[int], None]
    ) -> None:
        uavs, rng = scenario.uavs, scenario.rng("motion of uavs", episode)
        self._clock, self._rotor, self._slot_s = clock, uavs.rotor, scenario.slot_s
        self._motion = Motion(uavs.motion, uavs.position_m, rng) if uavs.motion else None
        self.position_m = self._motion.position_m(0.0) if self._motion else uavs.position_m
        self.steered_m: Floats | None = None
        """Where a controller's velocities lead by the end of this slot."""
        self.alive = sealed(np.ones(uavs.count, bool))
        self.down: dict[int, str] = {}
        """Why each UAV that is down went down."""
        self.batteries: list[Battery | None] = [None] * uavs.count
        if uavs.battery_j is not None:
            charges = enumerate(uavs.battery_j.tolist())
            self.batteries = [Battery(clock, charge_j, partial(on_empty, uav)) for uav, charge_j in charges]
        self._fitted = [battery for battery in self.batteries if battery]
        self._unlimited_j = sealed(np.full(uavs.count, inf))
        self._flight_w, self._flight_j, self._down_s = np.zeros((3, uavs.count))
        self._end_s = 0.0

    def charge_j(self) -> Floats:
        if not self._fitted:
            return self._unlimited_j
        return sealed(np.array([battery.charge_j for battery in self._fitted]))

    def move(self) -> None:
        to_m = self._motion.position_m(self._clock.now) if self._motion else self.steered_m
        if to_m is not None:
            self.position_m = sealed(np.where(self.alive[:, None], to_m, self.position_m))

    def fly(self, end_s: float) -> FleetRecord:
        """Fly until `end_s`, at each UAV's mean speed. The record is corrected if a UAV stops or returns."""
        travelled_m = np.zeros(len(self.alive))
        if self._motion:
            travelled_m = self._motion.travelled_m(self._clock.now, end_s)
        elif self.steered_m is not None:
            travelled_m = np.linalg.norm(self.steered_m - self.position_m, axis=1)
        self._set_power(flight_power_w(travelled_m / self._slot_s, self._rotor), end_s)
        self._flight_j = self._flight_w * self.alive * self._slot_s
        self._down_s = ~self.alive * self._slot_s
        return FleetRecord(self._flight_j, self.charge_j(), self.alive, self._down_s)

    def land(self) -> None:
        """End the flight. Batteries go on paying for the work that is left."""
        self._set_power(np.zeros(len(self.alive)), inf)
        self._end_s = 0.0

    def switch(self, uav: int, cause: str | None) -> None:
        """Bring a UAV down for a cause, or back up."""
        if cause:
            self.down[uav] = cause
        else:
            del self.down[uav]
        self.alive = sealed(~np.isin(np.arange(len(self.alive)), list(self.down)))
        more_w = -self._flight_w[uav] if cause else self._flight_w[uav]
        rest_s = max(0.0, self._end_s - self._clock.now)
        self._flight_j[uav] += more_w * rest_s
        self._down_s[uav] += rest_s if cause else -rest_s
        if battery := self.batteries[uav]:
            battery.draw(float(more_w))

    def _set_power(self, flight_w: Floats, end_s: float) -> None:
        more_w = (flight_w - self._flight_w) * self.alive
        for battery, change_w in zip(self._fitted, more_w.tolist(), strict=False):
            battery.draw(change_w)
        self._flight_w, self._end_s = flight_w, end_s
