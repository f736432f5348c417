"""A swarm's problem as a list of routes, which is what its solvers walk. Letters are those of `water_filling`."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from sim.arrays import Floats
from sim.optimum.compiled import Indices, kernel

MANY_UAVS = 48


class Routes(NamedTuple):
    """The routes of the UAVs that have a task. Those of UAV i are `start[i]` up to `start[i + 1]`."""

    start: Indices
    target: Indices
    speed: Floats
    """r"""
    cost: Floats
    """c"""
    quickest: Floats
    """The flows with the least delay."""
    task: Floats
    """(n)"""
    curvature: Floats
    """(n) e; empty if the cost is linear."""
    first: Indices
    """(n) The lowest CPU that shares a sender with each CPU."""
    room: Floats
    """(n) The load that each CPU takes free of toll."""
    toll: Floats
    """(n) The cost of each further bit."""


@kernel
def list_routes(speed: Floats, task: Floats, curvature: Floats, cost: Floats) -> tuple[Routes, float]:
    """The routes, with no tolls, and the least delay."""
    count, size, least_delay = len(task), 0, 0.0
    start, first = np.empty(count + 1, np.uint32), np.empty(count, np.uint32)
    for i in range(count):
        start[i], first[i] = size, i
        for j in range(count):
            size += task[i] > 0 and speed[i, j] > 0
    start[count] = size
    target = np.empty(size, np.uint32)
    per_route, untolled = (np.empty(size), np.empty(size), np.empty(size)), (np.zeros(count), np.zeros(count))
    routes = Routes(start, target, *per_route, task, curvature, first, *untolled)
    for i in range(count):
        if task[i] > 0:
            k, reach = start[i], 0.0
            for j in range(count):
                if speed[i, j] > 0:
                    target[k], routes.speed[k], routes.cost[k] = j, speed[i, j], cost[i, j]
                    first[j] = min(first[j], target[start[i]])
                    k, reach = k + 1, reach + speed[i, j]
            for k in range(start[i], start[i + 1]):
                routes.quickest[k] = task[i] * routes.speed[k] / reach
            least_delay += task[i] ** 2 / reach
    return routes, least_delay


@kernel
def split_of(routes: Routes, flow: Floats) -> Floats:
    """(n, n) The flows as shares. A UAV without a task keeps it."""
    count = len(routes.task)
    split = np.zeros((count, count))
    for i in range(count):
        own, total = range(routes.start[i], routes.start[i + 1]), 0.0
        for k in own:
            total += flow[k]
        if total > 0:
            for k in own:
                split[i, routes.target[k]] = flow[k] / total
        else:
            split[i, i] = 1.0
    return split


def renumbered(solver: Callable[..., tuple[Any, ...]], graph: Any, *others: Any) -> tuple[Any, ...]:
    """`solver(graph, *others)`, with neighbours given near indices, which keeps its matrices banded.

    Every axis of the arrays that go in and come out must run over the UAVs.
    """
    if len(graph) < MANY_UAVS:
        return solver(graph, *others)
    from scipy.sparse import csgraph, csr_array  # slow to import, and small swarms do without

    def arranged(values: tuple[Any, ...], order: Any) -> tuple[Any, ...]:
        return tuple(one[np.ix_(*[order] * one.ndim)] if np.ndim(one) else one for one in values)

    order = csgraph.reverse_cuthill_mckee(csr_array(graph))
    return arranged(solver(*arranged((graph, *others), order)), order.argsort())
