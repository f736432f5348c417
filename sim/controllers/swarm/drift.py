"""The split behind `lyapunov`.

Route k carries x bits from its source to its target j, whose CPU has speed s, backlog Q and load L = Σx. With
Σ Q²/2s as the Lyapunov function, the drift is Σ (Q·L + L²/2)/s. The pieces' own delays on the CPU and on the
link add terms in x and x², and the penalty is V·Σ e·L²/D. All of it is a convex quadratic, which each UAV in
turn minimises exactly by water-filling.
"""

from typing import NamedTuple

import numpy as np

from sim.arrays import Floats, Ints
from sim.control import SwarmObservation
from sim.optimum.compiled import FLOAT, INTEGER, MATRIX, entry, kernel
from sim.optimum.forecast import DISCIPLINES, NONE, Queues, forecast_delay

SWEEPS, HALVINGS = 8, 14
LEAST_LOG_V, MOST_LOG_V = -8.0, 5.0
"""V is in units that make the penalty as large as the drift."""


class _Routes(NamedTuple):
    first: Ints
    """Where each UAV's routes start, and at last their number."""
    target: Ints
    link_s_per_bit: Floats
    link_wait_s: Floats
    link_j_per_bit: Floats


def drift_plus_penalty(seen: SwarmObservation, aim_s: float, queueing: str) -> tuple[Floats, float]:
    """The split for the highest V that is forecast to meet `aim_s`, or else the lowest, and its forecast."""
    source, target = np.divmod(np.flatnonzero(seen.in_range), len(seen.task_bits))
    waits = queueing != "none"
    link_s_per_bit = seen.link_s_per_bit[source, target]
    link_wait_s = waits * seen.link_backlog_bits[source, target] * link_s_per_bit
    routes = np.array([source, target, link_s_per_bit, link_wait_s, seen.link_j_per_bit[source, target]])
    wait_s = waits * seen.backlog_bits / seen.cpu_bits_per_s
    uavs = np.array([seen.task_bits, 1 / seen.cpu_bits_per_s, seen.cpu_j_per_bit, wait_s])
    flows, forecast_s = _search(uavs, routes, DISCIPLINES.index(queueing), seen.slot_s, aim_s)
    flows[(source == target) & (np.bincount(source, flows)[source] == 0)] = 1.0
    split = np.zeros(seen.in_range.shape)
    split[source, target] = flows / np.bincount(source, flows)[source]
    return split, forecast_s


@kernel
def _improve(uavs: Floats, routes: _Routes, discipline: int, v: float, flows: Floats, load: Floats) -> None:
    """Let each UAV in turn make its best reply to the others' flows."""
    task, s_per_bit, j_per_bit, wait_s = uavs[0], uavs[1], uavs[2], uavs[3]
    price, give = np.empty(len(flows)), np.empty(len(flows))
    for i in range(len(task)):
        own = range(routes.first[i], routes.first[i + 1])
        for k in own:
            j = routes.target[k]
            load[j] -= flows[k]
            crowding = 2 * v * j_per_bit[j] + (s_per_bit[j] if discipline != NONE else 0.0)
            alone = 2 * routes.link_s_per_bit[k] + s_per_bit[j] * (1 if discipline != NONE else 2)
            price[k] = crowding * load[j] + wait_s[j] + routes.link_wait_s[k]
            price[k] += v * task[i] * routes.link_j_per_bit[k]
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
            load[routes.target[k]] += flows[k]


@entry(MATRIX, MATRIX, INTEGER, FLOAT, FLOAT)
def _search(
    uavs: Floats, table: Floats, discipline: int, slot_s: float, aim_s: float
) -> tuple[Floats, float]:
    first = np.searchsorted(table[0], np.arange(uavs.shape[1] + 1.0))
    routes = _Routes(first, table[1].astype(np.int64), table[2], table[3], table[4])
    flows, load, unit = np.zeros(table.shape[1]), np.zeros(uavs.shape[1]), uavs[1].sum() / uavs[2].sum()
    queues = Queues(discipline, routes.target, table[2], table[3], uavs[1], uavs[3], slot_s)
    low, high, best = LEAST_LOG_V, MOST_LOG_V, (flows, 0.0)
    for attempt in range(HALVINGS + 1):
        log_v = (low + high) / 2 if attempt else low
        for _ in range(SWEEPS):
            _improve(uavs, routes, discipline, unit * np.exp(log_v), flows, load)
        forecast_s = forecast_delay(queues, flows) / uavs[0].sum()
        if forecast_s <= aim_s or not attempt:
            low, best = log_v, (flows.copy(), forecast_s)
        else:
            high = log_v
    return best
