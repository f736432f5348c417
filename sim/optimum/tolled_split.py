"""The split with the least energy plus tolls, among those that are forecast to meet the limit where pieces wait.

A CPU charges its toll on each bit that it cannot do within the slot.
"""

import math

import numpy as np

from sim.arrays import Bools, Floats
from sim.optimum.compiled import FLOAT, GRAPH, INTEGER, MATRIX, VECTOR, entry, kernel
from sim.optimum.delay_price import Costs, PriceSearch, even_price, meet_limit
from sim.optimum.forecast import Queues, forecast_delay
from sim.optimum.routes import Routes, list_routes, split_of
from sim.optimum.water_filling import new_workspace, surcharge

LINK_WEIGHT = 0.3
"""The part of a piece's time on its link that the split treats as delay. For the rest, the CPU is busy anyway."""
WEIGHTED, TOTAL = (
    PriceSearch(first=0.01, lowest=0.02, near=1e-3),
    PriceSearch(first=0.3, lowest=0.02, near=1e-3),
)
"""The weighted energy spreads the load by itself. Only the delay's price spreads it under the total energy."""
DEAREST = 5.0
"""A late slot has no finite price of delay, so it counts this multiple of the even price against backlog."""


@kernel
def _queues(
    routes: Routes, discipline: int, link_s_per_bit: Floats, link_bits: Floats, speed: Floats, bits: Floats
) -> Queues:
    size, count = len(routes.target), len(speed)
    per_route, per_cpu = (np.empty(size), np.empty(size)), (np.empty(count), np.empty(count))
    queues = Queues(discipline, routes.target, *per_route, *per_cpu, math.inf)
    for i in range(count):
        queues.cpu_s_per_bit[i], queues.cpu_wait_s[i] = 1 / speed[i], bits[i] / speed[i]
        for k in range(routes.start[i], routes.start[i + 1]):
            queues.link_s_per_bit[k] = link_s_per_bit[i, routes.target[k]]
            queues.link_wait_s[k] = link_bits[i, routes.target[k]] * queues.link_s_per_bit[k]
    return queues


@entry(GRAPH, *[MATRIX] * 3, *[VECTOR] * 5, INTEGER, INTEGER, FLOAT, FLOAT)
def tolled_split(
    in_range: Bools,
    link_s_per_bit: Floats,
    link_j_per_bit: Floats,
    link_backlog_bits: Floats,
    cpu_bits_per_s: Floats,
    cpu_j_per_bit: Floats,
    backlog_bits: Floats,
    toll: Floats,
    task: Floats,
    weighted: int,
    discipline: int,
    slot_s: float,
    aim_s: float,
) -> tuple[Floats, float, Floats]:
    """The cheapest split that is forecast to meet `aim_s`, or else the quickest. There must be a task.

    Also its forecast latency, and what a further bit of backlog on each CPU would have cost.
    """
    count, bits = len(task), task.sum()
    speed, cost = np.zeros((count, count)), np.empty((count, count))
    for i in range(count):
        for j in range(count):
            if in_range[i, j]:
                speed[i, j] = 1 / (0.5 / cpu_bits_per_s[j] + LINK_WEIGHT * link_s_per_bit[i, j])
                # Eq. 13 weights sending by the sender's load, for which its task stands in.
                sending = link_j_per_bit[i, j]
                cost[i, j] = sending * task[i] / bits if weighted else sending + cpu_j_per_bit[j]
    routes = list_routes(speed, task, np.empty(count), cost)[0]
    queues = _queues(routes, discipline, link_s_per_bit, link_backlog_bits, cpu_bits_per_s, backlog_bits)
    costs = Costs(np.empty(count), routes.cost.copy(), cpu_bits_per_s, np.empty(len(routes.cost)))
    for j in range(count):
        costs.curvature[j] = weighted * cpu_j_per_bit[j] / bits
        routes.room[j], routes.toll[j] = cpu_bits_per_s[j] * slot_s - backlog_bits[j], toll[j]
    for k in range(len(routes.target)):
        costs.wait_s[k] = queues.link_wait_s[k] + queues.cpu_wait_s[routes.target[k]]

    work, backlog_cost = new_workspace(routes), np.empty(count)
    search = WEIGHTED if weighted else TOTAL
    price, _, delay = meet_limit(routes, costs, work, forecast_delay, queues, aim_s * bits, search)
    price = min(price, DEAREST * even_price(routes, costs, work))
    for j in range(count):  # backlog takes up room, and holds up the load
        backlog_cost[j] = surcharge(routes, work, j) + price * work.load[j] / cpu_bits_per_s[j]
    return split_of(routes, work.flow), delay / bits, backlog_cost
