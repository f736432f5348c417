"""The cheapest flows within a latency limit, where pieces wait. Letters are those of `water_filling`.

The flows minimise the cost plus μ times the delay Σ L²/2s + Σ x²/r + Σ w·x, where s is a CPU's speed and w the wait
on a route. That is a water-filling, and a search finds the lowest μ at which the flows are on time.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from sim.arrays import Floats
from sim.optimum.compiled import kernel
from sim.optimum.routes import Routes
from sim.optimum.water_filling import Filling, Workspace, settle

TOLERANCE = 1e-8
"""How nearly the CPUs' prices are settled at each μ."""
HIGHEST = 1e3
"""The search gives up at this multiple of the even μ, at which the delay weighs as much as the cost."""


class PriceSearch(NamedTuple):
    first: float
    """The μ to start from, over the even μ."""
    lowest: float
    """The search ends when flows are on time at a μ this far below the even one."""
    near: float
    """It also ends when their delay is within this share of what is allowed."""


class Costs(NamedTuple):
    """The terms that μ mixes into the `curvature` and `cost` of the routes."""

    curvature: Floats
    """(n) e"""
    cost: Floats
    """(k) c"""
    cpu_bits_per_s: Floats
    """(n) s"""
    wait_s: Floats
    """(k) w"""


@kernel
def _settle_at(routes: Routes, costs: Costs, work: Workspace, price: float) -> Filling:
    for j in range(len(costs.curvature)):
        routes.curvature[j] = costs.curvature[j] + price / (2 * costs.cpu_bits_per_s[j])
    for k in range(len(costs.cost)):
        routes.cost[k] = costs.cost[k] + price * costs.wait_s[k]
    return settle(routes, work, 1 / (2 * price), TOLERANCE)


@kernel
def even_price(routes: Routes, costs: Costs, work: Workspace) -> float:
    """The μ at which the delay of `work.flow` weighs as much as its cost, tolls aside."""
    cost = delay = 0.0
    for k in range(len(work.flow)):
        cost += costs.cost[k] * work.flow[k]
        delay += work.flow[k] ** 2 / routes.speed[k]
    for j in range(len(work.load)):
        cost += costs.curvature[j] * work.load[j] ** 2
        delay += work.load[j] ** 2 / (2 * costs.cpu_bits_per_s[j])
    return cost / delay


@kernel
def _next_price(price: float, late: float, last_price: float, last_late: float, unit: float) -> float:
    """A secant step towards `late` = 0, in 1/(1 + μ/unit), in which the delay is nearly straight."""
    here, there = 1 / (1 + price / unit), 1 / (1 + last_price / unit)
    secant = here - late * (here - there) / (late - last_late)
    following = unit * (1 / secant - 1)
    if late > 0:
        return following if price < following < 10 * price else 10 * price
    return following if price / 10 < following < price else price / 10


@kernel
def meet_limit(
    routes: Routes,
    costs: Costs,
    work: Workspace,
    delay_of: Callable[[Any, Floats], float],
    context: Any,
    allowed: float,
    search: PriceSearch,
) -> tuple[float, Filling, float]:
    """Fill `work` with the cheapest flows for which `delay_of(context, flows)` is allowed, or else the quickest.

    Returns their μ, filling and delay.
    """
    first, lowest, near = search
    # The CPUs' prices are forecast along a line in μ. At first they make all routes equally dear, since
    # Newton's method closes routes many at a time, but opens them one by one.
    before, drift = work.price.copy(), work.price.copy()
    for k in range(len(work.flow)):
        j, work.flow[k] = routes.target[k], routes.quickest[k]
        before[j], drift[j] = -costs.cost[k], -costs.wait_s[k]
        work.load[j] += work.flow[k]
    unit, aim = even_price(routes, costs, work), allowed * (1 - near / 2)
    low, high, price, last_price, last_delay = 0.0, math.inf, first * unit, 0.0, math.nan
    for attempt in range(100):
        for j in range(len(before)):
            work.price[j] = before[j] + (price - last_price) * drift[j]
        now = _settle_at(routes, costs, work, price)
        delay = delay_of(context, work.flow)
        if delay > allowed:
            low, done = price, price >= HIGHEST * unit
        else:
            least = max(low * (1 + near), lowest * even_price(routes, costs, work))
            high, done = price, price <= least or delay >= allowed * (1 - near)
        if done:
            return price, now, delay

        level = 0.0 if attempt else (work.price.sum() - before.sum()) / len(before)
        for j in range(len(before)):
            drift[j], before[j] = (work.price[j] - before[j] - level) / (price - last_price), work.price[j]
        following = _next_price(price, delay - aim, last_price, last_delay - aim, unit)
        if not low < following < high:
            following = math.sqrt(low * high)
        price, last_price, last_delay = (high if high <= low * (1 + near) else following), price, delay
    return last_price, now, delay
