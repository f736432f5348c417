"""Flight over worlds of users in which nothing waits or fails, by the equations."""

from dataclasses import replace
from typing import Any

import numpy as np

from sim.arrays import Floats
from sim.control.flight import FlightObservation, FlightOutcome
from sim.engine.batch import Batch
from sim.engine.users_batch import UsersBatch
from sim.physics.flight import flight_power_w
from sim.physics.users import PER_TASK, Allocation, whole_to_best_gain
from sim.scenario import Scenario


class FlightBatch(Batch):
    """The users' controller is `co`, which decides for all worlds at once, or `optimal`, which takes them in turn."""

    seen: FlightObservation

    @staticmethod
    def fits(scenario: Scenario) -> bool:
        if not scenario.users or scenario.links or _users_controller(scenario) not in ("co", "optimal"):
            return False
        return UsersBatch.fits(replace(scenario, flight=None))

    def __init__(self, scenario: Scenario, first: Any, worlds: int | None, episode: int) -> None:
        super().__init__(scenario, first, worlds, episode)
        self._ground = UsersBatch(replace(scenario, flight=None), None, worlds, episode)
        self.show(self._ground.slot)

    def _observe(self) -> FlightObservation:
        tasks, uav_m = self._ground.seen, self._ground.uav_m
        return FlightObservation(
            **vars(self.first)
            | {
                "slot": self.slot,
                "episode": self.episode,
                "position_m": uav_m,
                "alive": np.ones(uav_m.shape[:-1], bool),
                "ground_m": tasks.position_m,
                "weight": tasks.weight,
                "waiting_bits": tasks.bits,
            }
        )

    def _outcome(self, decision: Floats) -> FlightOutcome:
        seen, scenario, slot = self.seen, self.scenario, int(self.slot.flat[0])
        to_m = self._ground.uav_m = seen.after_slot_m(seen.position_m, decision, scenario.slots - 1 - slot)
        speed = np.linalg.norm(to_m - seen.position_m, axis=-1) / seen.slot_s
        flight_j = flight_power_w(speed, scenario.uavs.rotor) * seen.slot_s
        too_close: Any = seen.too_close(seen.position_m)
        return FlightOutcome(slot, flight_j, too_close, self._ground.step(self._allocation()))

    def _allocation(self) -> Allocation:
        tasks = self._ground.seen
        allocation = whole_to_best_gain(replace(tasks, gain=tasks.gain * (tasks.bits > 0)[..., None]))
        if _users_controller(self.scenario) == "co":
            return allocation
        from sim.optimum.offloading import best_allocation  # numba is slow to import

        columns = [np.array(column) for column in allocation]
        for world in np.ndindex(self.slot.shape):
            has_task = (*world, tasks.bits[world] > 0)
            one = replace(tasks, **{name: getattr(tasks, name)[has_task] for name in (*PER_TASK, "gain")})
            for column, best in zip(columns, best_allocation(one).allocation, strict=True):
                column[has_task] = best
        return Allocation._make(columns)


def _users_controller(scenario: Scenario) -> str:
    return str(scenario.spec.controllers.get("users")).strip().lower()
