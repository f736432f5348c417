"""The best values for one option of one task, when airtime and a server's CPU have prices.

Let the user's CPU get through z tasks a second, and the route through v. Both parts of a divisible task should
end together, after T = 1/(v + z), so it costs (1 + A·z³ + c·v)·T, where c is the cost of the energy that
offloading all of it would take. Three searches lie inside each other: for the power, for v, and for z. Each
ends where its slope is zero. The tests check the result against SciPy's, for every set of pinned values.
"""

import math
from typing import Any, NamedTuple

from sim.optimum.compiled import kernel
from sim.optimum.roots import sign_change
from sim.optimum.task_options import NEGLIGIBLE

Option = Any
"""One record of `task_options.OPTION`."""


class Values(NamedTuple):
    cost_s: float
    """Weighted, and without what the shares are charged; infinite if the deadline cannot be kept."""
    offloaded: float
    speed: float
    nats: float
    airtime_share: float
    cpu_share: float
    time_s: float


class Route(NamedTuple):
    """An option at one power, with prices per unit of the task's weight."""

    airtime_price: float
    cpu_price: float
    upload_s: float
    """For the whole task, with all of the airtime."""
    energy_cost_s: float
    """c"""


class Division(NamedTuple):
    """How a task is best divided when its route has the speed v."""

    cost_s: float
    offloaded: float
    speed: float
    time_s: float
    saving: float
    """By how much the cost falls with v."""


@kernel
def best_values(option: Option, airtime_price: float, cpu_price: float) -> Values:
    """The values with the least cost + airtime_price × airtime share + cpu_price × CPU share."""
    if option.gives_up:
        return Values(option.weight * option.fixed_s, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0)
    if option.offloaded == 0:
        return _local(option)
    priced = option, airtime_price / option.weight, cpu_price / option.weight
    nats = _pinned_or(option.nats, option.max_nats)
    route = _route(nats, priced)
    v = _best_route_speed(option, route)
    if math.isnan(option.nats) and _power_slope(option, route, v) > 0:
        nats = sign_change(_excess_power, priced, 1e-7 * nats, nats)
        route = _route(nats, priced)
        v = _best_route_speed(option, route)
    if v == 0:
        return Values(math.inf, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0)
    division, (airtime_share, cpu_share, _) = _divide(option, route, v), _cheapest_shares(option, route, v)
    cost_s = option.weight * (option.fixed_s + division.cost_s)
    return Values(cost_s, division.offloaded, division.speed, nats, airtime_share, cpu_share, division.time_s)


@kernel
def _local(option: Option) -> Values:
    thrifty = (0.5 / option.local_cost) ** (1 / 3)
    speed = _pinned_or(option.speed, min(max(thrifty, 1 / option.limit_s), option.max_speed))
    cost_s = option.weight * (option.fixed_s + 1 / speed + option.local_cost * speed**2)
    return Values(cost_s if _in_time(1 / speed, option) else math.inf, 0.0, speed, 0.0, 0.0, 0.0, 1 / speed)


@kernel
def _route(nats: float, priced: tuple[Option, float, float]) -> Route:
    option, airtime_price, cpu_price = priced
    upload_s = option.nat_s / nats
    energy_cost_s = option.radio_cost * math.expm1(nats) * upload_s + option.uav_cost_s
    return Route(airtime_price, cpu_price, upload_s, energy_cost_s)


@kernel
def _excess_power(nats: float, priced: tuple[Option, float, float]) -> float:
    option, route = priced[0], _route(nats, priced)
    return _power_slope(option, route, _best_route_speed(option, route))


@kernel
def _power_slope(option: Option, route: Route, v: float) -> float:
    """Positive if a slower upload would save more in energy than it costs in time."""
    if v == 0:
        return -math.inf
    division, (airtime_share, _, price) = _divide(option, route, v), _cheapest_shares(option, route, v)
    if v >= _top_speed(option, route):  # no share can make up for it
        price = max(price, division.saving)
    nats = option.nat_s / route.upload_s
    saved = division.offloaded * option.radio_cost * (nats * math.exp(nats) - math.expm1(nats))
    return math.log(saved * airtime_share / (price * v**2))


@kernel
def _best_route_speed(option: Option, route: Route) -> float:
    """v, or 0 if none keeps the deadline."""
    high = _top_speed(option, route)
    local = _pinned_or(option.speed, option.max_speed)
    if math.isnan(option.offloaded):
        if option.spares_cpu:
            high = min(high, 1 / option.limit_s)
        low, least_s = 1 / option.limit_s - local, 1 / (high + local)
    else:
        if option.offloaded < 1:  # it is no use to end before the user's part can
            high = min(high, local * option.offloaded / (1 - option.offloaded))
        low, least_s = option.offloaded / option.limit_s, option.offloaded / high
    if not _in_time(least_s, option):
        return 0.0
    return sign_change(
        _excess_speed, (option, route), max(low, NEGLIGIBLE * min(high, local or option.max_speed)), high
    )


@kernel
def _excess_speed(v: float, arguments: tuple[Option, Route]) -> float:
    """Positive if more speed costs more than it saves. The roots make this nearly a straight line."""
    option, route = arguments
    division, price = _divide(option, route, v), _cheapest_shares(option, route, v)[2]
    saving = math.copysign(math.sqrt(abs(division.saving)), division.saving)
    return (math.sqrt(price) - saving) / division.time_s


@kernel
def _top_speed(option: Option, route: Route) -> float:
    upload_s = route.upload_s / _pinned_or(option.airtime_share, 1.0)
    return float(1 / (upload_s + option.relay_s + option.server_s / _pinned_or(option.cpu_share, 1.0)))


@kernel
def _cheapest_shares(option: Option, route: Route, v: float) -> tuple[float, float, float]:
    """The shares of airtime and CPU that give the speed v, and how fast their price rises with v."""
    time_s = 1 / v - option.relay_s
    airtime, cpu = route.airtime_price * route.upload_s, route.cpu_price * option.server_s
    if not math.isnan(option.airtime_share):
        if not math.isnan(option.cpu_share):
            return option.airtime_share, option.cpu_share, 0.0
        server_s = max(time_s - route.upload_s / option.airtime_share, option.server_s)
        return option.airtime_share, option.server_s / server_s, cpu / (v * server_s) ** 2
    if not math.isnan(option.cpu_share):
        upload_s = max(time_s - option.server_s / option.cpu_share, route.upload_s)
        return route.upload_s / upload_s, option.cpu_share, airtime / (v * upload_s) ** 2
    # The time is divided as the roots of the two prices are, as far as neither share passes 1.
    ratio = math.sqrt(cpu / airtime)
    upload_s = max(min(time_s / (1 + ratio), time_s - option.server_s), route.upload_s)
    server_s = max(min(time_s * ratio / (1 + ratio), time_s - route.upload_s), option.server_s)
    price = max(airtime / upload_s**2, cpu / server_s**2) / v**2
    return route.upload_s / upload_s, option.server_s / server_s, price


@kernel
def _divide(option: Option, route: Route, v: float) -> Division:
    a, c = option.local_cost, route.energy_cost_s
    clock_is_open = math.isnan(option.speed)
    if not math.isnan(option.offloaded):
        time_s, kept = option.offloaded / v, 1 - option.offloaded
        z = _pinned_or(option.speed, kept / time_s)
        saving = (1 - 2 * a * z**3 * clock_is_open) * time_s / v
        return Division(time_s + a * z**2 * kept + c * option.offloaded, option.offloaded, z, time_s, saving)
    if option.spares_cpu:
        time_s, offloaded, local_s = option.limit_s, min(v * option.limit_s, 1.0), a * option.speed**2
        cost_s = time_s + local_s * (1 - offloaded) + c * offloaded
        return Division(cost_s, offloaded, option.speed, time_s, (local_s - c) * time_s)

    # Dinkelbach's iteration: the best z has a marginal cost, 3·A·z², that equals the task's whole cost.
    z = _pinned_or(option.speed, option.max_speed)
    cost_s = (1 + a * z**3 + c * v) / (v + z)
    while clock_is_open and 3 * a * z**2 > cost_s * (1 + 1e-13):
        z = math.sqrt(cost_s / (3 * a))
        cost_s = (1 + a * z**3 + c * v) / (v + z)
    marginal_s, needed = cost_s, min(1 / option.limit_s - v, option.max_speed)
    if clock_is_open and needed > z:
        z, marginal_s = needed, 3 * a * needed**2
        cost_s = (1 + a * z**3 + c * v) / (v + z)
    return Division(cost_s, v / (v + z), z, 1 / (v + z), (marginal_s - c) / (v + z))


@kernel
def _in_time(time_s: float, option: Option) -> bool:
    return bool(time_s <= option.limit_s * (1 + NEGLIGIBLE))


@kernel
def _pinned_or(pinned: float, otherwise: float) -> float:
    return otherwise if math.isnan(pinned) else pinned
