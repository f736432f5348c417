"""The prices of each node's airtime and CPU at which the tasks ask for no more than there is.

At any prices, the sum of each task's cheapest option, less the sum of the prices, is a bound on the cost.
Newton's method raises it. A soft minimum over the options makes it smooth, and is exact for a single option.
Node j's airtime has price 2·j, and its CPU price 2·j + 1. A price of 0 stays 0.
"""

import math
from typing import Any

import numpy as np
from numba import from_dtype

from sim.arrays import Floats, Ints
from sim.optimum.cholesky import factorise, solve
from sim.optimum.compiled import FLOAT, INTEGER, VECTOR, Indices, entry, kernel
from sim.optimum.task_options import OPTION, Records
from sim.optimum.task_values import Option, Values, best_values

QUOTE = np.dtype([(name, float) for name in (*Values._fields, "airtime_price", "cpu_price", "chance")])
"""An option's best values at the prices that it last saw, and its weight in the soft minimum."""
Quote = Any

OPTIONS, QUOTES, STARTS = from_dtype(OPTION)[::1], from_dtype(QUOTE)[::1], INTEGER[::1]
UNLIKELY = 16.0
"""An option that is this many temperatures above the cheapest has no chance."""
FULL = 1e-10
"""How nearly the shares of a node must sum to 1. It is within the tolerance of a deadline."""


@kernel
def _prices_of(option: Option, prices: Floats) -> tuple[float, float]:
    return prices[2 * option.access], prices[2 * option.server + 1]


@kernel
def _charged_s(option: Option, quote: Quote, prices: Floats) -> float:
    """The cost of the quoted values, with their shares paid for."""
    airtime_price, cpu_price = _prices_of(option, prices)
    return float(quote.cost_s + airtime_price * quote.airtime_share + cpu_price * quote.cpu_share)


@kernel
def _at_least_s(option: Option, quote: Quote, prices: Floats) -> float:
    """A floor under an option's charged cost, from its last quote: that cost is concave in the prices."""
    if quote.cost_s == 0 or quote.cost_s == math.inf:  # it was never quoted, or is ruled out
        return float(quote.cost_s)
    airtime_price, cpu_price = _prices_of(option, prices)
    fall = 1.0
    if airtime_price < quote.airtime_price:
        fall = airtime_price / quote.airtime_price
    if cpu_price < fall * quote.cpu_price:
        fall = cpu_price / quote.cpu_price
    then_s = quote.cost_s + quote.airtime_price * quote.airtime_share + quote.cpu_price * quote.cpu_share
    return float(fall * then_s + (1 - fall) * option.weight * option.fixed_s)


@kernel
def _quote_task(options: Any, quotes: Any, prices: Floats, temperature: float) -> tuple[float, float]:
    """Bring one task's quotes and chances up to date. Returns the minimum and the soft minimum."""
    least_s = math.inf
    for o in range(len(options)):
        if quotes[o].cost_s > 0:
            least_s = min(least_s, _charged_s(options[o], quotes[o], prices))
    for o in range(len(options)):
        option, quote = options[o], quotes[o]
        if _at_least_s(option, quote, prices) < least_s + UNLIKELY * temperature:
            quote.airtime_price, quote.cpu_price = _prices_of(option, prices)
            values = best_values(option, quote.airtime_price, quote.cpu_price)
            quote.cost_s, quote.offloaded, quote.speed, quote.nats = values[:4]
            quote.airtime_share, quote.cpu_share, quote.time_s = values[4:]
            least_s = min(least_s, _charged_s(option, quote, prices))
    total = 0.0
    for o in range(len(options)):
        excess = (_charged_s(options[o], quotes[o], prices) - least_s) / temperature
        quotes[o].chance = math.exp(-excess) - math.exp(-UNLIKELY) if excess < UNLIKELY else 0.0
        total += quotes[o].chance
    for o in range(len(options)):
        quotes[o].chance /= total
    return least_s, least_s - temperature * math.log(total)


@kernel
def _add(matrix: Floats, first: Indices, row: int, column: int, value: float) -> None:
    """Add to a symmetric matrix, of which the lower triangle is kept from column `first[row]` on."""
    if column <= row:
        while first[row] > column:
            first[row] -= 1
            matrix[row, first[row]] = 0.0
        matrix[row, column] += value


@kernel
def _add_curvature(
    options: Any, quotes: Any, prices: Floats, temperature: float, matrix: Floats, first: Indices
) -> None:
    """How one task's spending falls as the logarithms of the prices rise."""
    nudge = 1e-5
    for o in range(len(options)):
        option, quote = options[o], quotes[o]
        if quote.chance < 1e-6 or quote.offloaded == 0:
            continue
        places = 2 * option.access, 2 * option.server + 1
        price, share = _prices_of(option, prices), (quote.airtime_share, quote.cpu_share)
        for k in range(2):
            # Within the option, the shares give way.
            nudged = best_values(option, price[0] * (1 + nudge * (k == 0)), price[1] * (1 + nudge * (k == 1)))
            less = share[0] - nudged.airtime_share, share[1] - nudged.cpu_share
            for j in range(2):
                _add(matrix, first, places[j], places[k], quote.chance * price[j] * less[j] / nudge)
            # Between options, the chances do.
            for other in range(len(options)):
                covariance = quote.chance * ((other == o) - quotes[other].chance)
                if quotes[other].chance >= 1e-6 and quotes[other].offloaded > 0:
                    scale = covariance * price[k] * share[k] / temperature
                    airtime, cpu = 2 * options[other].access, 2 * options[other].server + 1
                    share_on_air = quotes[other].airtime_share
                    _add(matrix, first, airtime, places[k], scale * prices[airtime] * share_on_air)
                    _add(matrix, first, cpu, places[k], scale * prices[cpu] * quotes[other].cpu_share)


@kernel
def _sum_shares(options: Any, quotes: Any, demand: Floats) -> None:
    """Fill `demand` with the expected sum of the shares under each price."""
    for k in range(len(demand)):
        demand[k] = 0.0
    for o in range(len(options)):
        demand[2 * options[o].access] += quotes[o].chance * quotes[o].airtime_share
        demand[2 * options[o].server + 1] += quotes[o].chance * quotes[o].cpu_share


@entry(OPTIONS, STARTS, QUOTES, FLOAT[::1], VECTOR, FLOAT, FLOAT)
def fit_prices(
    options: Records,
    starts: Ints,
    quotes: Records,
    prices: Floats,
    temperature: Floats,
    tolerance: float,
    ceiling_s: float,
) -> float:
    """Improve `prices` and `quotes` in place, and return the highest bound that was met on the way.

    It stops once no node is asked for more than 1 + `tolerance` and next to nothing that has a price is left
    over, or once the bound reaches `ceiling_s`. Task i has the options from `starts[i]` to `starts[i + 1]`.
    """
    size = len(prices)
    demand, step, accepted = np.empty(size), np.zeros(size), np.empty(size)
    matrix, first = np.empty((size, size)), np.empty(size, np.uint32)
    bound_s, accepted_s, length, evaluations = -math.inf, -math.inf, 1.0, 0
    while True:
        hard_s = soft_s = 0.0
        for i in range(len(temperature)):
            own = slice(starts[i], starts[i + 1])
            least_s, softly_s = _quote_task(options[own], quotes[own], prices, temperature[i])
            hard_s, soft_s = hard_s + least_s, soft_s + softly_s
        for price in prices:
            hard_s, soft_s = hard_s - price, soft_s - price
        bound_s, evaluations = max(bound_s, hard_s), evaluations + 1
        if bound_s >= ceiling_s or evaluations > 150:
            return bound_s

        if soft_s < accepted_s - 1e-12 * abs(accepted_s):
            length /= 3
        else:
            _sum_shares(options, quotes, demand)
            settled = True
            for k in range(size):
                step[k] = prices[k] * (demand[k] - 1)
                settled &= step[k] <= tolerance * prices[k] and -step[k] <= tolerance * bound_s / size
                # This damping keeps a step short where the bound is flat, and fades near the top.
                matrix[k, k] = abs(step[k]) / 4 + 1e-9 * prices[k] + 1e-300
                first[k], accepted[k] = k, prices[k]
            if settled:
                return bound_s
            for i in range(len(temperature)):
                own = slice(starts[i], starts[i + 1])
                _add_curvature(options[own], quotes[own], prices, temperature[i], matrix, first)
            factorise(matrix, first)
            solve(matrix, first, step)
            for k in range(size):
                if not math.isfinite(step[k]):  # at a kink the measured curvature may have the wrong sign
                    step[k] = demand[k] - 1
            accepted_s, length = soft_s, min(1.0, 3 * length)
        for k in range(size):
            if accepted[k] > 0:
                factor = math.exp(length * min(max(step[k], -6.0), 6.0))
                prices[k] = max(accepted[k] * factor, 1e-14 * bound_s)
