"""What a source of experience is, and the one that draws from the equations where slots are independent.

No source gives a slot that a run is judged on. Drawn slots belong to episodes other than 0, and of a trace
only the warm-up is read.
"""

from typing import NamedTuple, Protocol

import numpy as np

from sim.arrays import Bools, Floats, Ints
from sim.control.training import Behaviour, Situations, Transitions
from sim.physics.swarm import (
    Swarm,
    flow_bits,
    is_late,
    route_bits_per_s,
    uav_energy_j,
    unqueued_latency_s,
    weighted_energy_j,
)
from sim.scenario import Scenario

HELD_OUT_EPISODE = 1
HELD_OUT_SLOTS = 256
BLUR = 0.25


class Trial(NamedTuple):
    """How a policy fared on the held-out slots that had tasks."""

    energy_j: Floats
    delay_s: Floats
    violated: Bools
    bound_j: Floats
    """NaN where the limit is out of reach, or pieces wait."""


class Experience(Protocol):
    def collect(self, behave: Behaviour, slots: int, rng: np.random.Generator) -> Transitions | None:
        """Play this many slots. Outcomes come late, so what returns is what closed meanwhile, if any did."""

    def trial(self, behave: Behaviour) -> Trial:
        """Play the held-out slots, which are the same each time."""


def trace_keys(scenario: Scenario) -> list[str]:
    """The keys of the traces that have a row for each slot."""
    gains = scenario.devices.channel.gain_trace if scenario.devices else None
    traces = {"tasks.size_mbit": scenario.tasks.trace_bits, "channel.gain": gains}
    return [key for key, trace in traces.items() if trace is not None]


def held_out(scenario: Scenario) -> range:
    """With a trace, the last fifth of the warm-up, and training has the slots before these."""
    if not trace_keys(scenario):
        return range(HELD_OUT_SLOTS)
    end = scenario.warmup_slots
    return range(end - min(max(end // 5, 1), HELD_OUT_SLOTS), end)


def blurred(trace_bits: Floats, rng: np.random.Generator) -> Floats:
    """A trace's sizes, each off by a random share, since a learner would get a few hundred rows by heart."""
    return trace_bits * rng.uniform(1 - BLUR, 1 + BLUR, trace_bits.shape)


def bound_j(swarm: Swarm, task_bits: Floats, limit_s: float) -> float:
    """For the learning curve alone: no learner sees it."""
    from sim.optimum.split import best_split  # numba is slow to import

    return best_split(swarm, task_bits, limit_s).bound_j


class Equations:
    """Draws whole batches of slots of one swarm."""

    def __init__(self, scenario: Scenario, swarm: Swarm) -> None:
        self._tasks, self._swarm, self._reach = scenario.tasks, swarm, route_bits_per_s(swarm).sum(-1)
        held = held_out(scenario)
        self._rows = max(held.start, 1)
        tasks = self._tasks.draw(scenario.rng("tasks", HELD_OUT_EPISODE), np.array(held))
        self._held_out = tasks[tasks.any(axis=1)]
        self._bounds = np.array([bound_j(swarm, task, self._tasks.limit_s) for task in self._held_out])

    def collect(self, behave: Behaviour, slots: int, rng: np.random.Generator) -> Transitions | None:
        rows: Ints = rng.integers(self._rows, size=slots)
        tasks, following = self._tasks.draw(rng, rows), self._tasks.draw(rng, (rows + 1) % self._rows)
        if self._tasks.trace_bits is not None:
            tasks = blurred(tasks, rng)
        busy = tasks.any(axis=1)
        if not busy.any():
            return None
        seen = self._situations(tasks[busy])
        return Transitions(seen, *self._play(behave, seen), self._situations(following[busy]))

    def trial(self, behave: Behaviour) -> Trial:
        _, energy_j, latency_s = self._play(behave, self._situations(self._held_out))
        return Trial(energy_j, latency_s, is_late(latency_s, self._tasks.limit_s), self._bounds)

    def _play(self, behave: Behaviour, seen: Situations) -> tuple[Floats, Floats, Floats]:
        split = behave(seen)
        flows = flow_bits(split, seen.task_bits)
        energy_j = weighted_energy_j(flows.sum(1), uav_energy_j(flows, self._swarm))
        return split, energy_j, unqueued_latency_s(flows, self._swarm)

    def _situations(self, tasks: Floats) -> Situations:
        slots, count = shape = tasks.shape
        in_range = np.broadcast_to(self._swarm.in_range, (slots, count, count))
        return Situations(
            tasks, np.zeros(shape), np.ones(shape, bool), np.ones(shape) * self._reach, in_range
        )
