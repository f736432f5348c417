"""Swarms in which nothing waits or changes, by the swarm paper's equations."""

from typing import Any

import numpy as np

from sim.arrays import Floats
from sim.control.swarm import Outcome, SwarmObservation
from sim.control.swarm_view import slots_are_independent
from sim.engine.batch import Batch
from sim.physics import swarm as physics
from sim.scenario import Scenario


class SwarmBatch(Batch):
    """`slot`, `task_bits` and `backlog_bits` have the leading axis. The worlds share the rest of an observation."""

    seen: SwarmObservation
    fits = staticmethod(slots_are_independent)

    def __init__(self, scenario: Scenario, first: SwarmObservation, worlds: int | None, episode: int) -> None:
        super().__init__(scenario, first, worlds, episode)
        self._rng = scenario.rng("tasks", episode)
        self._reach_bits_per_s = physics.route_bits_per_s(first).sum(-1)
        self._arrivals = scenario.tasks.arrivals.for_world()
        self._shared = vars(first) | {"backlog_bits": np.zeros((*self.slot.shape, scenario.uavs.count))}
        self.seen = self._observe()

    def _observe(self) -> SwarmObservation:
        drawn = self._arrivals.task_bits(self.slot.reshape(-1), self.scenario.uavs.count, self._rng)
        task_bits = drawn.reshape(*self.slot.shape, -1)
        fields: dict[str, Any] = self._shared | {"slot": self.slot, "task_bits": task_bits}
        return SwarmObservation(**fields)

    def _outcome(self, decision: Floats) -> Outcome:
        seen = self.seen
        flows, bits = physics.flow_bits(decision, seen.task_bits), seen.task_bits.sum(-1)
        energy_j, latency_s = physics.uav_energy_j(flows, seen), physics.unqueued_latency_s(flows, seen)
        least_s = physics.least_latency_s(seen.task_bits, self._reach_bits_per_s)
        columns: dict[str, Any] = {
            "energy_weighted_j": physics.weighted_energy_j(np.einsum("...ij->...j", flows), energy_j),
            "energy_total_j": energy_j.sum(-1),
            "latency_s": latency_s,
            "violated": physics.is_late(latency_s, seen.latency_limit_s),
            "feasible": ~physics.is_late(least_s, seen.latency_limit_s),
        }
        return Outcome(slot=seen.slot, task_bits=bits, lost_bits=0 * bits, split_bits=bits, **columns)
