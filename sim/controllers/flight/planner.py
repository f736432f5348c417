"""Flight with knowledge of the future, as a yardstick for the other controllers."""

from dataclasses import replace

import numpy as np

from sim.arrays import Floats
from sim.control import FlightController, FlightObservation
from sim.controllers.flight.follow import Follow
from sim.errors import InputError
from sim.optimum.cell_prospect import cell_future
from sim.optimum.flight_plan import FlightPlanner, Prospect
from sim.optimum.users_prospect import users_future

MOST_SLOTS, MOST_PAIRS = 20_000, 5_000_000


class Planner(FlightController):
    """It plans the whole run in the first slot, by improving on the flight of `follow`."""

    def start(self) -> None:
        scenario, self._plan_m = self.scenario, np.empty(0)
        ground = scenario.users or scenario.devices
        if not ground:
            raise InputError("planner flies over users or devices, and this scenario has neither.")
        pairs = scenario.slots * scenario.uavs.count * ground.count
        if scenario.slots > MOST_SLOTS or pairs > MOST_PAIRS:
            raise InputError(
                f"planner plans up to {MOST_SLOTS:,} slots, and up to {MOST_PAIRS:,} for slots × UAVs × nodes on the "
                f"ground, but these are {scenario.slots:,} and {pairs:,}. Shorten the run, or use follow or maddpg."
            )

    def decide(self, seen: FlightObservation) -> Floats:
        if not len(self._plan_m):
            self._plan_m = self._plan(seen)
        return seen.towards(seen.position_m, self._plan_m[min(seen.slot + 1, len(self._plan_m) - 1)])

    def caveat(self) -> str:
        return "sees the future"

    def _plan(self, seen: FlightObservation) -> Floats:
        scenario, users = self.scenario, self.scenario.users
        future: list[Prospect] = list((users_future if users else cell_future)(scenario, seen.episode))
        planner = FlightPlanner(future, seen, scenario.uavs.rotor, users.prices.uav_s_per_j if users else 0.0)
        return planner.improved(self._followed_m(seen, future))

    def _followed_m(self, seen: FlightObservation, future: list[Prospect]) -> Floats:
        follow, flight_m = Follow(), [seen.home_m]
        follow.attach(self.scenario, self.options)
        for slot, prospect in enumerate(future):
            velocity = follow.decide(replace(seen, position_m=flight_m[-1], ground_m=prospect.ground_m))
            flight_m.append(seen.after_slot_m(flight_m[-1], velocity, len(future) - 1 - slot))
        return np.array(flight_m)
