"""A swarm's best flows at a given price μ on delay.

The flows x minimise Σ e_j·L_j² + Σ c_ij·x_ij + μ·Σ x_ij²/r_ij, where L is a CPU's load and r a route's
speed. Given a price p_j on each CPU, each UAV fills its routes like vessels, up to one level:
x_ij = t·r_ij·max(0, level_i − p_j − c_ij), with the thrift t = 1/2μ. The right prices are p = 2·e·L.

A CPU may also charge a toll on its load above some room. Its price then includes a surcharge: none while
there is room, the toll when there is not, and in between whatever holds the load at the room.
"""

import math
from typing import NamedTuple

import numpy as np

from sim.arrays import Floats
from sim.optimum.cholesky import factorise, solve
from sim.optimum.compiled import kernel
from sim.optimum.routes import Routes


class Workspace(NamedTuple):
    """The arrays that a solve writes to."""

    flow: Floats
    price: Floats
    load: Floats
    step: Floats
    """A change of the prices."""
    factor: Floats
    """(n, n) The factorised curvature of the dual value in the prices."""


class Filling(NamedTuple):
    """What the flows at some prices come to."""

    cost: float
    """Σ e·L² + Σ c·x, and the tolls."""
    excess: float
    """The delay Σ x²/r above the least possible."""
    mispricing: float
    """How far the dual value lies below the Lagrangian: Σ (p − 2eL)²/4e without tolls."""
    regret: float
    """What the flows would save at these prices if delay were free."""


@kernel
def new_workspace(routes: Routes) -> Workspace:
    count, flow = len(routes.task), np.zeros(len(routes.target))
    return Workspace(flow, np.zeros(count), np.zeros(count), np.empty(count), np.empty((count, count)))


@kernel
def surcharge(routes: Routes, work: Workspace, j: int) -> float:
    """The part of CPU j's price that comes from its toll."""
    return float(min(max(work.price[j] - 2 * routes.curvature[j] * routes.room[j], 0.0), routes.toll[j]))


@kernel
def _overload(routes: Routes, work: Workspace, j: int) -> float:
    """CPU j's load above that which its price is right for."""
    return float(work.load[j] - (work.price[j] - surcharge(routes, work, j)) / (2 * routes.curvature[j]))


@kernel
def fill(routes: Routes, work: Workspace, thrift: float) -> Filling:
    """Set the flows and loads for the present prices."""
    start, target, speed, flow, load = routes.start, routes.target, routes.speed, work.flow, work.load
    cost = excess = mispricing = regret = 0.0
    for j in range(len(load)):
        load[j] = 0.0
    for i in range(len(load)):
        own = range(start[i], start[i + 1])
        cheapest = math.inf
        for k in own:
            flow[k] = work.price[target[k]] + routes.cost[k]  # holds the route's price for now
            cheapest = min(cheapest, flow[k])
        # Levels count from the cheapest route, so that a high thrift loses no digits.
        level, wet = math.inf, len(own) + 1
        while True:
            volume, width, count = routes.task[i] / thrift, 0.0, 0
            for k in own:
                if flow[k] - cheapest <= level:
                    volume += speed[k] * (flow[k] - cheapest)
                    width += speed[k]
                    count += 1
            if count >= wet or count == 0:
                break
            level, wet = volume / width, count
        for k in own:
            premium = flow[k] - cheapest
            flow[k] = thrift * speed[k] * max(0.0, level - premium)
            load[target[k]] += flow[k]
            cost += routes.cost[k] * flow[k]
            excess += (flow[k] - routes.quickest[k]) ** 2 / speed[k]
            regret += premium * flow[k]
    for j in range(len(routes.curvature)):
        beyond = load[j] - routes.room[j]
        paid = routes.toll[j] * max(beyond, 0.0)
        cost += routes.curvature[j] * load[j] ** 2 + paid
        mispricing += routes.curvature[j] * _overload(routes, work, j) ** 2
        mispricing += paid - surcharge(routes, work, j) * beyond
    return Filling(cost, excess, mispricing, regret)


@kernel
def _factorise_curvature(routes: Routes, work: Workspace, thrift: float) -> None:
    target, speed, flow, matrix = routes.target, routes.speed, work.flow, work.factor
    for j in range(len(matrix)):
        for k in range(routes.first[j], j):
            matrix[j, k] = 0.0
        held = 0 < surcharge(routes, work, j) < routes.toll[j]  # then 0 is right, but may be singular
        matrix[j, j] = (1e-3 if held else 1.0) / (2 * routes.curvature[j])
    for i in range(len(matrix)):
        width = 0.0
        for k in range(routes.start[i], routes.start[i + 1]):
            width += speed[k] if flow[k] > 0 else 0.0
        for k in range(routes.start[i], routes.start[i + 1]):
            if flow[k] > 0:
                pull = thrift * speed[k] / width
                matrix[target[k], target[k]] += pull * (width - speed[k])
                for other in range(routes.start[i], k):
                    matrix[target[k], target[other]] -= pull * speed[other] if flow[other] > 0 else 0.0
    factorise(matrix, routes.first)


@kernel
def _ascent(routes: Routes, work: Workspace) -> float:
    """The dual value's slope along `work.step`."""
    slope = 0.0
    for j in range(len(work.step)):
        slope += work.step[j] * _overload(routes, work, j)
    return slope


@kernel
def settle(routes: Routes, work: Workspace, thrift: float, tolerance: float) -> Filling:
    """Find the right prices, by Newton steps on the dual value, until it is relatively within `tolerance`."""
    price, step, curvature = work.price, work.step, routes.curvature
    now = fill(routes, work, thrift)
    for _ in range(200 if len(curvature) else 0):
        _factorise_curvature(routes, work, thrift)
        for j in range(len(price)):
            step[j] = _overload(routes, work, j)
        solve(work.factor, routes.first, step)
        before, first_slope, move = now, _ascent(routes, work), 1.0
        for halvings in range(50):
            for j in range(len(price)):
                price[j] += move * step[j]
            now = fill(routes, work, thrift)
            if now.mispricing <= tolerance * now.cost:
                return now
            gain = now.cost - before.cost + (now.excess - before.excess) / (2 * thrift)
            slope = _ascent(routes, work)
            rose = gain > now.mispricing - before.mispricing or slope >= 0  # rounding can hide a gain
            # A shortened step must reach the route that opened, or the next one overshoots it again.
            if rose and (halvings == 0 or slope <= 0.9 * first_slope):
                break
            move = math.copysign(0.5 ** (halvings + 1), slope)
    return now


@kernel
def excess_slope(routes: Routes, work: Workspace, thrift: float) -> float:
    """The excess delay's derivative by log t at settled prices. `work.step` becomes that of the prices."""
    flow, speed, step, shift = work.flow, routes.speed, work.step, work.load
    slope = 0.0
    for j in range(len(step)):
        shift[j] = step[j] = 0.0
    for i in range(len(step)):
        own = range(routes.start[i], routes.start[i + 1])
        width = 0.0
        for k in own:
            width += speed[k] if flow[k] > 0 else 0.0
        for k in own:
            if flow[k] > 0:
                tilt = flow[k] - routes.task[i] * speed[k] / width  # the part that grows with t
                shift[routes.target[k]] += tilt
                slope += 2 * tilt**2 / speed[k]
    if len(routes.curvature):
        for j in range(len(step)):
            step[j] = shift[j]
        solve(work.factor, routes.first, step)
        for j in range(len(step)):
            slope -= 2 * thrift * shift[j] * step[j]
    return slope
