"""The users' future, as the flight planner weighs it."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from sim.arrays import Floats
from sim.optimum.flight_plan import Prospect
from sim.physics.users import node_total, uplink_bps
from sim.scenario import Scenario
from sim.scenario.user_slots import UserSlot, offloading, user_slots

ROUNDS = 3


def users_future(scenario: Scenario, episode: int) -> Iterator["UsersProspect"]:
    """Each slot's positions, tasks and fading. The events are left out."""
    return (UsersProspect(scenario, now) for now in islice(user_slots(scenario, episode), scenario.slots))


class UsersProspect(Prospect):
    def __init__(self, scenario: Scenario, now: UserSlot) -> None:
        self._scenario, self._now, self.ground_m = scenario, now, now.position_m

    def least_cost(self, fleet_m: Floats) -> float:
        if self._scenario.queueing != "none":
            return super().least_cost(fleet_m)
        from sim.optimum.offloading import best_allocation  # numba is slow to import

        return best_allocation(offloading(self._scenario, self._now, fleet_m)).cost_s

    def estimate(self, fleet_m: Floats, uav: int, points_m: Floats) -> Floats:
        """Each task is divided between its user and the quickest node, as if nothing waited or had a deadline.

        With v and z as the tasks per second of the route and of the user's CPU, it costs (1 + A·z³ + c·v)/(v + z),
        as in `task_values`. A few rounds move z and the shares of each node towards their best values.
        """
        now, users = self._now, self._scenario.users
        assert users
        slot, user = offloading(self._scenario, now, fleet_m), now.tasks.user
        radio, rng = users.radio.for_world(), np.random.default_rng(now.slot)
        gain = radio.gain(now.position_m, points_m[:, None], now.slot, rng)
        gain = (gain[..., 0] if now.fading is None else gain[..., 0] * now.fading[:, uav])[:, user]
        upload_s = slot.bits / (uplink_bps(slot, slot.max_power_w, gain) + 1e-9)
        others_upload_s = slot.bits[:, None] / (uplink_bps(slot, slot.max_power_w[:, None], slot.gain) + 1e-9)
        others_s = others_upload_s + slot.cycles[:, None] / slot.server_hz
        others_s[:, uav] = np.inf
        own_s = upload_s + slot.cycles / slot.server_hz[uav]
        node = np.where(own_s < others_s.min(axis=1), uav, others_s.argmin(axis=1))
        route_s = np.minimum(own_s, others_s.min(axis=1))

        sending_j = slot.max_power_w * (route_s - slot.cycles / slot.server_hz[node])
        c = slot.user_s_per_j * sending_j + slot.uav_s_per_j * slot.cycles * slot.uav_j_per_cycle[node]
        a = slot.user_s_per_j * slot.capacitance * slot.cycles**3 + 1e-300
        z, claim = np.minimum(np.cbrt(0.5 / a), slot.max_cpu_hz / slot.cycles), np.ones(node.shape)
        for _ in range(ROUNDS):
            share = claim / node_total(node, claim)
            v = share / route_s
            cost_s = (1 + a * z * z * z + c * v) / (v + z)
            z = np.minimum(np.sqrt(cost_s / (3 * a)), slot.max_cpu_hz / slot.cycles)
            claim = slot.weight * np.maximum(cost_s - c, 0.0) * v / (v + z)
            claim = np.sqrt(claim * share) + 1e-300
        total_s: Floats = cost_s @ slot.weight
        return total_s
