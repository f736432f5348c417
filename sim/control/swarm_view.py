"""The swarm as a learner sees it."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from sim.arrays import Floats
from sim.control.swarm import Outcome, SwarmObservation
from sim.control.view import Features, View, unit_interval
from sim.physics import swarm as physics
from sim.scenario import Scenario


def slots_are_independent(scenario: Scenario) -> bool:
    """Whether nothing waits and nothing but the tasks differs from one slot to the next."""
    steady = not (scenario.changing or (scenario.links and scenario.links.varies))
    return scenario.queueing == "none" and scenario.devices is None and steady


def proportional_split(action: Floats, seen: SwarmObservation) -> Floats:
    """Shares in proportion to action + 1 among the UAVs in range. A UAV that gives all −1 keeps its task."""
    weights = unit_interval(action) * seen.in_range
    total = np.einsum("...ij->...i", weights)[..., None]
    if not total.all():
        return np.where(total > 0, physics.per_bit(weights, total, 0.0), np.eye(weights.shape[-1]))
    split: Floats = weights / total
    return split


def delay_s(outcome: Outcome, limit_s: float) -> Floats:
    """The latency as a learner is told it: a slot that lost bits is late, the more so the more it lost.

    Bits that were meant for a UAV that was down are no fault of the split, and do not count.
    """
    lost_bits = outcome.split_bits - (outcome.task_bits - outcome.lost_bits)
    lost_share = physics.per_bit(np.asarray(lost_bits), np.asarray(outcome.split_bits), 0.0)
    late_s = np.fmax(outcome.latency_s, limit_s) * (1 + lost_share)
    return np.where(lost_share > physics.LATE_TOLERANCE, late_s, outcome.latency_s)


class SwarmView(View):
    """Each UAV chooses its own row of the split, and all share the swarm paper's reward (eq. 25)."""

    def __init__(self, scenario: Scenario, energy_gain: float = 1000.0, delay_gain: float = 10.0) -> None:
        super().__init__(scenario)
        self._gains = energy_gain, delay_gain
        count = scenario.uavs.count
        self.agents, self.action_shape = [f"uav_{uav}" for uav in range(count)], (count, count)
        self.independent_slots = slots_are_independent(scenario)
        self.observed_keys = ("tasks.size_mbit", *["slot_s"] * self.independent_slots)
        self.unit_bits = scenario.uavs.cpu_bits_per_s.mean() * scenario.tasks.limit_s

    def features(self, seen: SwarmObservation) -> Features:
        """Each UAV's task and backlog, in what an average CPU computes within the limit.

        A changing world adds who is alive, the share left of each battery, and who is in range of whom.
        """
        found: Features = {
            "task": seen.task_bits / self.unit_bits,
            "backlog": seen.backlog_bits / self.unit_bits,
        }
        if self.scenario.changing:
            full_j = self.scenario.uavs.battery_j
            battery = seen.alive if full_j is None else seen.battery_j / full_j
            found |= {"alive": seen.alive, "battery": battery, "in_range": seen.in_range}
        return found

    def decision(self, action: Floats, seen: SwarmObservation) -> Floats:
        return proportional_split(action, seen)

    def reward(self, outcome: Outcome) -> Floats:
        limit_s = self.scenario.tasks.limit_s
        return physics.reward(
            np.asarray(outcome.energy_weighted_j), delay_s(outcome, limit_s), limit_s, *self._gains
        )

    def cost_and_lateness(self, outcome: Outcome) -> tuple[Floats, Floats]:
        """The logarithms of the weighted energy, and of the latency over the limit."""
        limit_s = self.scenario.tasks.limit_s
        parts = np.array([outcome.energy_weighted_j, delay_s(outcome, limit_s) / limit_s])
        cost, lateness = np.log(np.fmax(parts, 1e-30))  # finite even if all work was lost before it began
        return cost, lateness

    def counts(self, outcome: Outcome) -> bool:
        return outcome.split_bits > 0

    def info(self, outcomes: Sequence[Outcome]) -> dict[str, Any]:
        return {
            "closed_slots": [outcome.slot for outcome in outcomes if outcome.task_bits],
            "energy_weighted_j": sum((outcome.energy_weighted_j for outcome in outcomes), 0.0),
            "violations": sum(outcome.violated for outcome in outcomes),
        }
