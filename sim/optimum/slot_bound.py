"""One slot's part of the bound where pieces wait: its least weighted energy plus the price of the CPUs' time."""

import math

import numpy as np

from sim.arrays import Bools, Floats
from sim.optimum.compiled import FLOAT, GRAPH, VECTOR, entry, kernel
from sim.optimum.delay_price import Costs, PriceSearch, meet_limit
from sim.optimum.routes import Routes, list_routes
from sim.optimum.water_filling import new_workspace

SEARCH = PriceSearch(first=0.01, lowest=3e-4, near=1e-4)
"""Where the limit does not bind, the bound falls short by a share of about `lowest`."""


@kernel
def _least_delay(routes: Routes, flow: Floats) -> float:
    """Σ (L² + Σ x²)/2s, which the flows cannot beat in any order of work. A route's speed is 2s."""
    load, delay = np.zeros(len(routes.task)), 0.0
    for k in range(len(flow)):
        load[routes.target[k]] += flow[k]
    for k in range(len(flow)):
        delay += flow[k] * (load[routes.target[k]] + flow[k]) / routes.speed[k]
    return delay


@entry(GRAPH, VECTOR, VECTOR, VECTOR, VECTOR, FLOAT)
def slot_bound(
    in_range: Bools,
    task: Floats,
    cpu_bits_per_s: Floats,
    cpu_j_per_bit: Floats,
    price_j_per_bit: Floats,
    limit_s: float,
) -> tuple[float, Floats]:
    """A lower bound on Σ e·L²/D + Σ price·L over the splits that meet the limit, and the loads L that near it."""
    count, bits = len(task), task.sum()
    speed, cost, curvature = np.empty((count, count)), np.empty((count, count)), np.empty(count)
    for i in range(count):
        curvature[i] = cpu_j_per_bit[i] / bits
        for j in range(count):
            speed[i, j], cost[i, j] = 2 * cpu_bits_per_s[j] * in_range[i, j], price_j_per_bit[j]
    routes, quickest = list_routes(speed, task, np.empty(count), cost)
    costs = Costs(curvature, routes.cost.copy(), cpu_bits_per_s, np.zeros(len(routes.cost)))
    work = new_workspace(routes)
    price, now, _ = meet_limit(routes, costs, work, _least_delay, routes, limit_s * bits, SEARCH)

    # Two dual values: at this price of delay, and at none, for a limit that does not bind.
    priced = now.cost - now.mispricing + price * (quickest + now.excess - limit_s * bits)
    free = 0.0
    for i in range(count):
        cheapest = math.inf if task[i] > 0 else 0.0
        for k in range(routes.start[i], routes.start[i + 1]):
            j = routes.target[k]
            cheapest = min(cheapest, 2 * curvature[j] * work.load[j] + costs.cost[k])
        free += task[i] * cheapest - curvature[i] * work.load[i] ** 2
    return max(priced, free), work.load
