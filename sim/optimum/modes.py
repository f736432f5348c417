"""The best modes of a cell (cell paper, eq. 9), by branch and bound. Letters are those of `time_price`."""

import math
from typing import NamedTuple

import numpy as np

from sim.arrays import Floats, Ints
from sim.optimum.compiled import INTEGER, entry, kernel
from sim.optimum.mode_bound import OPEN, Tangent, bound_at
from sim.optimum.ordering import descending
from sim.optimum.shares import best_time_shares
from sim.optimum.time_price import CELL, TIE, ScaledDevices, choose_snrs, grouped, rate_and_price, unpacked
from sim.physics.cell import Cell

NODE_BUDGET = 2000


class BestModes(NamedTuple):
    """The best modes found, and a rate that no modes beat. The rates are equal if the search finished."""

    offloaded: Floats
    rate_bps: float
    bound_bps: float


def best_modes(cell: Cell, node_budget: int = NODE_BUDGET) -> BestModes:
    """Search at most `node_budget` nodes, and always the first, for the modes with the highest rate."""
    offloaded, rate_bps, bound_bps = _search(*unpacked(cell), node_budget)
    if bound_bps > rate_bps:  # a search cut short should still be no worse than the heuristics
        # Few runs get here, and these take long to compile.
        from sim.optimum.candidates import best_flips, best_prefix

        for start in (offloaded, best_prefix(cell, cell.weight * np.sqrt(cell.snr))):
            polished = best_flips(cell, start)
            if (polished_bps := best_time_shares(cell, polished).rate_bps) > rate_bps * (1 + TIE):
                offloaded, rate_bps = polished, polished_bps
    return BestModes(offloaded, rate_bps, max(rate_bps, bound_bps))


class _Search(NamedTuple):
    devices: ScaledDevices
    strength: Floats
    """(m) W·g"""
    rank: Ints
    """The devices by falling strength"""
    order: Ints
    """The devices as `bound_at` last sorted them"""
    best: Floats
    """(m) The best modes so far"""


@kernel
def _explore(
    search: _Search, fixed: Floats, price: float, best_rate: float
) -> tuple[float, float, float, int]:
    """Lower a node's bound over the price, and try the modes met on the way.

    Returns the best rate so far, the bound, the last price, and a device to branch on; −1 closes the node.
    """
    modes, cheap_modes, dear_modes = np.empty(len(fixed)), fixed.copy(), fixed.copy()
    cheap, dear = Tangent(0.0, 0.0, 0.0), Tangent(math.inf, 0.0, 0.0)  # either side of the least bound
    bound = math.inf
    for _ in range(30):
        tangent = bound_at(search.devices, fixed, price, search.order, modes)
        bound = min(bound, tangent.bound)
        if bound > best_rate * (1 + TIE):
            rate, price = rate_and_price(search.devices, modes, price)
            if rate > best_rate * (1 + TIE / 2):
                best_rate = rate
                for i in range(len(modes)):
                    search.best[i] = modes[i]
        if bound <= best_rate * (1 + TIE):
            return best_rate, bound, price, -1
        if tangent.slope < 0:
            cheap, cheap_modes, modes = tangent, modes, cheap_modes
        else:
            dear, dear_modes, modes = tangent, modes, dear_modes
        if cheap.price > 0 and dear.price < math.inf and not cheap.price < price < dear.price:
            rise = dear.bound - cheap.bound - dear.slope * (dear.price - cheap.price)
            price = cheap.price + rise / (cheap.slope - dear.slope)  # where the two tangents cross
            floor = cheap.bound + cheap.slope * (price - cheap.price)
            if floor - best_rate > (bound - best_rate) / 2 or not cheap.price < price < dear.price:
                break
    return best_rate, bound, tangent.price, _middle_dispute(search.rank, fixed, cheap_modes, dear_modes)


@kernel
def _middle_dispute(rank: Ints, fixed: Floats, one: Floats, other: Floats) -> int:
    """Of the devices on which two modes differ, the middle one by rank; failing that, any open one."""
    disputes, device = 0, -1
    for i in rank:
        disputes += one[i] != other[i]
        if fixed[i] == OPEN:
            device = i
    for i in rank:
        if one[i] != other[i] and disputes > 0:
            disputes, device = disputes - 2, i
    return device


@kernel
def _fix(search: _Search, fixed: Floats, device: int, mode: float, top_snr: Floats) -> None:
    """Fix a device's mode, and every mode that follows from it.

    If it uploads, so do the stronger devices that outdo it; if it computes, so do the weaker ones that
    it outdoes. Among near-equal devices, that branches on how many upload and not on which.
    """
    stronger = True
    for other in search.rank:
        if other == device:
            fixed[other], stronger = mode, False
        elif fixed[other] == OPEN and stronger == (mode == 1):
            strong, weak = (other, device) if stronger else (device, other)
            if _outdoes(search, strong, weak, top_snr[search.devices.group[weak]]):
                fixed[other] = mode


@kernel
def _outdoes(search: _Search, strong: int, weak: int, top_snr: float) -> bool:
    """Whether an optimum in which `weak` uploads and `strong` computes stays one when they swap.

    In the same airtime, `strong` uploads at least κ times the weighted bits. Since `weak` gains more by
    uploading than by computing, the swap loses nothing if κ ≥ max(1, a_strong/a_weak).
    """
    devices = search.devices
    ratio = devices.snr[strong] / devices.snr[weak]
    kappa = search.strength[strong] / search.strength[weak]
    if ratio > 1:  # the logarithm flattens an advantage in g, and most at the highest SNR
        kappa *= (math.log1p(ratio * top_snr) / math.log1p(top_snr) if top_snr < 1e100 else 1.0) / ratio
    return bool(kappa * (1 + 1e-14) >= max(1.0, devices.local[strong] / devices.local[weak]))


@entry(*CELL, INTEGER)
def _search(
    weight: Floats, local_bps: Floats, snr: Floats, bps_per_nat: float, node_budget: int
) -> tuple[Floats, float, float]:
    devices = grouped(weight, local_bps, snr, bps_per_nat)
    count = len(weight)
    strength, root, best = np.empty(count), np.empty(count), np.empty(count)
    for i in range(count):
        strength[i] = devices.group_weight[devices.group[i]] * devices.snr[i]
        root[i], best[i] = OPEN if strength[i] > 0 else 0.0, 0.0
    rank = descending(strength)
    search = _Search(devices, strength, rank, rank.copy(), best)
    best_rate, price = rate_and_price(devices, best, 0.0)
    top_snr = np.empty(len(devices.group_weight))

    pending = [(root, price, math.inf)]  # each node with its parent's price and bound
    explored = 0
    while pending:
        highest = 0
        for k in range(len(pending)):
            highest = k if pending[k][2] >= pending[highest][2] else highest
        fixed, price, ceiling = pending[highest]
        pending[highest] = pending[-1]  # numba's pop(index) frees an item's arrays twice
        pending.pop()
        if ceiling <= best_rate * (1 + TIE):
            break
        if explored >= max(node_budget, 1):
            return best, best_rate * devices.unit_bps, ceiling * devices.unit_bps
        best_rate, bound, price, device = _explore(search, fixed, price, best_rate)
        if device >= 0:
            if explored == 0:  # an optimum's price is at most its rate
                choose_snrs(devices, bound, top_snr)
            for mode in (1 - best[device], best[device]):
                child = fixed.copy()
                _fix(search, child, device, mode, top_snr)
                pending.append((child, price, min(bound, ceiling)))
        explored += 1
    return best, best_rate * devices.unit_bps, best_rate * devices.unit_bps
