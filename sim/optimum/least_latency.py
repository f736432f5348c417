"""A latency that no split can beat, even with no backlog. `check` and a run's `feasible` column both rest on it."""

from typing import NamedTuple

import numpy as np

from sim.arrays import Bools, Floats, Ints
from sim.physics.swarm import Swarm, is_late, least_latency_s, per_bit, route_bits_per_s

ROUNDS = 60


class Reach(NamedTuple):
    """The routes of a swarm, sorted by their source. Every UAV has the one to its own CPU."""

    source: Ints
    target: Ints
    bits_per_s: Floats
    """(n) The summed speed of each UAV's routes."""
    slowest_link_s_per_bit: Floats
    """(n) Of the links that each UAV sends on."""

    @classmethod
    def of(cls, swarm: Swarm) -> "Reach":
        source, target = np.divmod(np.flatnonzero(swarm.in_range), len(swarm.in_range))
        return cls(source, target, route_bits_per_s(swarm).sum(axis=1), swarm.link_s_per_bit.max(axis=1))

    def in_range(self) -> Bools:
        graph = np.zeros((len(self.bits_per_s),) * 2, bool)
        graph[self.source, self.target] = True
        return graph


def latency_bound_s(
    task_bits: Floats, reach: Reach, cpu_bits_per_s: Floats, queueing: str, limit_s: float | None = None
) -> Floats:
    """For (b, n) tasks, none of them all zero. With `limit_s`, it is only refined until that is settled."""
    unqueued_s = least_latency_s(task_bits, reach.bits_per_s)
    if queueing == "none":
        return unqueued_s
    return np.maximum(unqueued_s, _queued_bound_s(task_bits, reach, cpu_bits_per_s, limit_s))


def _queued_bound_s(task_bits: Floats, reach: Reach, cpu_bits_per_s: Floats, limit_s: float | None) -> Floats:
    """For CPUs that serve one bit at a time, in whatever order.

    A CPU of speed s with load L = Σx has Σ x·t ≥ (L² + Σx²)/2s. That is convex in the flows x, so its tangent
    plane at any split lies below it; the splits tried approach its minimum.
    """
    source, target, speed = reach.source, reach.target, cpu_bits_per_s[reach.target]
    first = np.flatnonzero(np.diff(source, prepend=-1))
    bound_s, slots = np.zeros(len(task_bits)), np.arange(len(task_bits))
    weights = np.tile(speed, (len(task_bits), 1))
    for _ in range(ROUNDS):
        tasks = task_bits[slots]
        cpu = np.arange(len(slots))[:, None] * len(first) + target
        flows = weights * (tasks / np.add.reduceat(weights, first, axis=1))[:, source]
        slope = (np.bincount(cpu.ravel(), flows.ravel(), tasks.size)[cpu] + flows) / speed
        cheapest = np.minimum.reduceat(slope, first, axis=1)
        tried_s = np.vecdot(flows, slope) / 2 / tasks.sum(axis=1)
        bound_s[slots] = np.maximum(bound_s[slots], np.vecdot(tasks, cheapest) / tasks.sum(axis=1) - tried_s)
        weights *= per_bit(cheapest[:, source], slope, 1.0)
        if limit_s is not None:
            unsettled = is_late(tried_s, limit_s) & ~is_late(bound_s[slots], limit_s)
            slots, weights = slots[unsettled], weights[unsettled]
            if not len(slots):
                break
    return bound_s
