"""The delay that a slot's pieces will meet. It is exact for FIFO once earlier pieces have left the links."""

from typing import NamedTuple

import numpy as np

from sim.arrays import Floats, Ints
from sim.optimum.compiled import Indices, kernel
from sim.optimum.ordering import descending

DISCIPLINES = ("none", "fifo", "shared")
NONE, FIFO, SHARED = range(3)


class Queues(NamedTuple):
    """What lies ahead of a piece on each of k routes, which lead to n CPUs."""

    discipline: int
    target: Ints | Indices
    """(k)"""
    link_s_per_bit: Floats
    """(k)"""
    link_wait_s: Floats
    """(k)"""
    cpu_s_per_bit: Floats
    """(n)"""
    cpu_wait_s: Floats
    """(n)"""
    next_slot_s: float
    """Work that is left at this time also counts for holding up a next slot like this one. Infinite for none."""


@kernel
def forecast_delay(queues: Queues, flow: Floats) -> float:
    """Σ bits × latency over the pieces `flow`, one on each route."""
    earliness_s = np.empty(len(flow))
    for k in range(len(flow)):
        earliness_s[k] = -queues.link_wait_s[k] - flow[k] * queues.link_s_per_bit[k]
    free_s, load, delay = queues.cpu_wait_s.copy(), np.zeros(len(queues.cpu_wait_s)), 0.0
    for k in descending(earliness_s):
        j, bits, arrival_s = queues.target[k], flow[k], -earliness_s[k]
        if bits > 0:
            ahead_s = max(0.0, free_s[j] - arrival_s) if queues.discipline != NONE else 0.0
            work_s = bits * queues.cpu_s_per_bit[j]
            free_s[j] = arrival_s + ahead_s + work_s
            load[j] += bits
            delay += bits * free_s[j]
            if queues.discipline == SHARED:  # a newcomer also holds up the work that is ahead of it
                delay += min(ahead_s, work_s) * ahead_s / queues.cpu_s_per_bit[j] / 2
    for j in range(len(load) if queues.discipline != NONE else 0):
        delay += load[j] * max(0.0, free_s[j] - queues.next_slot_s)
    return delay
