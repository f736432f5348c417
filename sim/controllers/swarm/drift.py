"""The split behind `lyapunov`.

Route k carries x bits from its source to its target j, whose CPU has speed s, backlog Q and load L = Σx. With
Σ Q²/2s as the Lyapunov function, the drift is Σ (Q·L + L²/2)/s. The pieces' own delays on the CPU and on the
link add terms in x and x², and the penalty is V·Σ e·L²/D. All of it is a convex quadratic, which each UAV in
turn minimises exactly by water-filling.
"""

from typing import NamedTuple

import numpy as np

from sim.arrays import Floats
from sim.control import SwarmObservation
from sim.optimum.compiled import FLOAT, INDICES, INTEGER, VECTOR, Indices, entry, kernel
from sim.optimum.forecast import DISCIPLINES, NONE, Queues, forecast_delay

SWEEPS, HALVINGS = 8, 14
LEAST_LOG_V, MOST_LOG_V = -8.0, 5.0
"""V is in units that make the penalty as large as the drift."""


class _Slot(NamedTuple):
    start: Indices
    """Where each UAV's routes start, and at last their number."""
    task_bits: Floats
    cpu_j_per_bit: Floats
    link_j_per_bit: Floats


def drift_plus_penalty(seen: SwarmObservation, aim_s: float, queueing: str) -> tuple[Floats, float]:
    """The split for the highest V that is forecast to meet `aim_s`, or else the lowest, and its forecast."""
    source, target = np.divmod(np.flatnonzero(seen.in_range), len(seen.task_bits))
    waits = queueing != "none"
    link_s_per_bit = seen.link_s_per_bit[source, target]
    link_wait_s = waits * seen.link_backlog_bits[source, target] * link_s_per_bit
    start = np.searchsorted(source, np.arange(len(seen.task_bits) + 1))
    indices = start.astype(np.uint32), target.astype(np.uint32)
    links = link_s_per_bit, link_wait_s, seen.link_j_per_bit[source, target]
    cpus = 1 / seen.cpu_bits_per_s, waits * seen.backlog_bits / seen.cpu_bits_per_s, seen.cpu_j_per_bit
    discipline = DISCIPLINES.index(queueing)
    flows, forecast_s = _search(*indices, *links, *cpus, seen.task_bits, discipline, seen.slot_s, aim_s)
    flows[(source == target) & (np.bincount(source, flows)[source] == 0)] = 1.0
    split = np.zeros(seen.in_range.shape)
    split[source, target] = flows / np.bincount(source, flows)[source]
    return split, forecast_s


@kernel
def _improve(slot: _Slot, queues: Queues, v: float, flows: Floats, load: Floats) -> None:
    """Let each UAV in turn make its best reply to the others' flows."""
    task, s_per_bit, waits = slot.task_bits, queues.cpu_s_per_bit, queues.discipline != NONE
    price, give = np.empty(len(flows)), np.empty(len(flows))
    for i in range(len(task)):
        own = range(slot.start[i], slot.start[i + 1])
        for k in own:
            j = queues.target[k]
            load[j] -= flows[k]
            crowding = 2 * v * slot.cpu_j_per_bit[j] + (s_per_bit[j] if waits else 0.0)
            alone = 2 * queues.link_s_per_bit[k] + s_per_bit[j] * (1 if waits else 2)
            price[k] = crowding * load[j] + queues.cpu_wait_s[j] + queues.link_wait_s[k]
            price[k] += v * task[i] * slot.link_j_per_bit[k]
            give[k] = 1 / (crowding + alone)
        level = np.inf
        for _ in own:  # each pass drops the routes that are priced above the water's level
            volume, width = task[i], 0.0
            for k in own:
                if price[k] <= level:
                    volume, width = volume + price[k] * give[k], width + give[k]
            if not volume < level * width:
                break
            level = volume / width
        for k in own:
            flows[k] = max(0.0, (level - price[k]) * give[k]) if task[i] > 0 else 0.0
            load[queues.target[k]] += flows[k]


@entry(INDICES, INDICES, *[VECTOR] * 7, INTEGER, FLOAT, FLOAT)
def _search(
    start: Indices,
    target: Indices,
    link_s_per_bit: Floats,
    link_wait_s: Floats,
    link_j_per_bit: Floats,
    cpu_s_per_bit: Floats,
    cpu_wait_s: Floats,
    cpu_j_per_bit: Floats,
    task_bits: Floats,
    discipline: int,
    slot_s: float,
    aim_s: float,
) -> tuple[Floats, float]:
    """Bisect log V. Returns the flow on each route, and their forecast latency."""
    slot = _Slot(start, task_bits, cpu_j_per_bit, link_j_per_bit)
    queues = Queues(discipline, target, link_s_per_bit, link_wait_s, cpu_s_per_bit, cpu_wait_s, slot_s)
    flows, load = np.zeros(len(target)), np.zeros(len(task_bits))
    unit = cpu_s_per_bit.sum() / cpu_j_per_bit.sum()
    low, high, best = LEAST_LOG_V, MOST_LOG_V, (flows, 0.0)
    for attempt in range(HALVINGS + 1):
        log_v = (low + high) / 2 if attempt else low
        for _ in range(SWEEPS):
            _improve(slot, queues, unit * np.exp(log_v), flows, load)
        forecast_s = forecast_delay(queues, flows) / task_bits.sum()
        if forecast_s <= aim_s or not attempt:
            low, best = log_v, (flows.copy(), forecast_s)
        else:
            high = log_v
    return best
