"""The cheapest split within a latency limit, for a convex cost. Letters are those of `water_filling`."""

import math

from sim.arrays import Floats
from sim.optimum.compiled import FLOAT, MATRIX, VECTOR, entry, kernel
from sim.optimum.routes import Routes, list_routes, split_of
from sim.optimum.water_filling import Filling, Workspace, excess_slope, new_workspace, settle
from sim.physics.swarm import LATE_TOLERANCE

MARGIN = 1e-8
"""The share of the limit left unused, for the rounding in a latency that is measured from events."""


@kernel
def _start_prices(routes: Routes, work: Workspace) -> float:
    """Price the CPUs for the quickest flows, and return what those cost."""
    cost = 0.0
    for j in range(len(work.load)):
        work.load[j] = work.price[j] = 0.0
    for k in range(len(routes.target)):
        work.load[routes.target[k]] += routes.quickest[k]
        cost += routes.cost[k] * routes.quickest[k]
    for j in range(len(routes.curvature)):
        work.price[j] = 2 * routes.curvature[j] * work.load[j]
        cost += routes.curvature[j] * work.load[j] ** 2
    return cost


@kernel
def _follow(
    routes: Routes, work: Workspace, thrift: float, stride: float, gap: float
) -> tuple[float, Filling]:
    """Move log t by `stride`, or by less where the prices cannot follow so far in one go."""
    price, drift = work.price.copy(), work.step.copy()
    while True:
        # Prices level off towards both ends, as t and as 1/t, so their forecast does too.
        forecast = math.copysign(1 - math.exp(-abs(stride)), stride)
        for j in range(len(price)):
            work.price[j] = price[j] + forecast * drift[j]
        now = settle(routes, work, thrift * math.exp(stride), 1e-6 * gap)
        if now.mispricing <= gap / 100 * now.cost or not 0.01 < abs(stride) < math.inf:
            return thrift * math.exp(stride), now
        stride /= 3


@kernel
def _spend_room(
    routes: Routes, work: Workspace, least_delay: float, room: float, spare: float, gap: float
) -> tuple[float, float]:
    """Find the thrift whose flows have an excess delay of `room`, by bracketed Newton steps in log t.

    Returns the excess reached, and a bound on the cost of any flows with an excess up to `room + spare`.
    """
    quickest_cost = max(_start_prices(routes, work), 1e-200)
    thrift = 4 * math.sqrt(min(room, least_delay) * least_delay) / quickest_cost
    low, high, aim = 0.0, math.inf, room * (1 - gap / 4)
    bound = 0.0
    now = settle(routes, work, thrift, 1e-6 * gap)
    for _ in range(100):
        excess, slack = now.excess, (room - now.excess) / (2 * thrift)
        # Two dual values: at this μ, and at μ = 0 for a limit that does not bind.
        bound = max(bound, now.cost - now.mispricing - min(slack + spare / (2 * thrift), now.regret))
        if excess <= room and min(slack, now.regret) <= gap * now.cost:
            break
        low, high = (thrift, high) if excess < aim else (low, thrift)
        if high <= low * (1 + 1e-12):
            break
        slope = excess_slope(routes, work, thrift)
        stride = math.copysign(3.0, aim - excess)
        if slope > 0 and excess > 0:
            stride = min(max(math.log(aim / excess) * excess / slope, -3.0), 3.0)
        if not low < thrift * math.exp(stride) < high:
            stride = math.log(math.sqrt(low) * math.sqrt(high) / thrift)
        thrift, now = _follow(routes, work, thrift, stride, gap)
    return now.excess, bound


@entry(MATRIX, VECTOR, VECTOR, MATRIX, FLOAT, FLOAT)
def cheapest_split(
    speed: Floats, task: Floats, curvature: Floats, cost: Floats, limit_s: float, gap: float
) -> tuple[Floats, float]:
    """The split that minimises Σ e·L² + Σ c·x within the limit, and a lower bound on that minimum.

    The search ends when the cost is relatively within `gap` of the bound. For a limit out of reach,
    the split with the least latency, and NaN.
    """
    routes, least_delay = list_routes(speed, task, curvature, cost)
    work, bits = new_workspace(routes), 0.0
    flow = work.flow
    for i in range(len(task)):
        bits += task[i]
    allowed = limit_s * (1 + LATE_TOLERANCE)
    room = limit_s * (1 - MARGIN) * bits - least_delay
    blend = bound = 0.0  # how far to go from the quickest flows towards `flow`
    if least_delay / bits > allowed:
        bound = math.nan
    elif least_delay > 0:
        sought = max(room, LATE_TOLERANCE * least_delay)  # even with no room, a bound is due
        spare = max(0.0, allowed * bits - least_delay - sought)
        excess, bound = _spend_room(routes, work, least_delay, sought, spare, gap)
        blend = 1.0 if excess <= room else math.sqrt(room / excess) if room > 0 else 0.0

    for k in range(len(flow)):
        flow[k] = blend * flow[k] + (1 - blend) * routes.quickest[k]
    return split_of(routes, flow), bound
