"""The price of time in a cell, from which the best time shares follow (cell paper, eq. 15).

With a WPT share x and an airtime share y, a device's weighted rate is a·x^(1/3) when it computes and
W·y·ln(1 + g·x/y) when it uploads. At a price ν on time, every uploader picks the SNR s that solves
ln(1 + s) − s/(1 + s) = ν/W. That depends on its weight alone, so devices of one weight form a group.
"""

import math
from typing import NamedTuple

import numpy as np

from sim.arrays import Floats, Ints
from sim.optimum.compiled import FLOAT, VECTOR, kernel
from sim.physics.cell import Cell

CELL = (VECTOR, VECTOR, VECTOR, FLOAT)
"""The types of `unpacked(cell)`."""

TIE = 1e-12
"""Rates that are relatively closer than this are equal, so that rounding never decides."""


class ScaledDevices(NamedTuple):
    """A cell in units that make the largest W equal to 1."""

    local: Floats
    """(m) a"""
    snr: Floats
    """(m) g; 0 for a device without weight"""
    group: Ints
    """(m)"""
    group_weight: Floats
    """W of each group"""
    group_snr: Floats
    """Scratch space: Σ g over each group's uploaders"""
    unit_bps: float


def unpacked(cell: Cell) -> tuple[Floats, Floats, Floats, float]:
    """A cell as compiled code takes it."""
    return cell.weight, cell.local_bps, cell.snr, cell.bps_per_nat


def per_device(cell: Cell, values: Floats) -> Floats:
    """`values` as compiled code takes them. That code does not check its indices, so this does."""
    values = np.ascontiguousarray(values, np.float64)
    if values.shape != cell.weight.shape:
        raise ValueError(
            f"Expected a value for each of {len(cell.weight)} devices, not shape {values.shape}."
        )
    return values


@kernel
def grouped(weight: Floats, local_bps: Floats, snr: Floats, bps_per_nat: float) -> ScaledDevices:
    """Scale a cell, and group its devices by weight."""
    count, groups, heaviest = len(weight), 0, 1e-300
    for i in range(count):
        heaviest = max(heaviest, weight[i])
    local, useful_snr, group_weight = np.empty(count), np.empty(count), np.empty(count)
    group = np.empty(count, np.int64)
    for i in range(count):
        relative = weight[i] / heaviest
        local[i] = relative * local_bps[i] / bps_per_nat
        useful_snr[i] = snr[i] if relative > 0 else 0.0
        k = 0
        while k < groups and group_weight[k] != relative:
            k += 1
        group[i], group_weight[k], groups = k, relative, max(groups, k + 1)
    return ScaledDevices(
        local, useful_snr, group, group_weight[:groups], np.empty(groups), heaviest * bps_per_nat
    )


@kernel
def chosen_nats(price: float, weight: float) -> float:
    """u = ln(1 + s) of an uploader: the root of u − 1 + e^(−u) = ν/W, by Halley's method."""
    target = min(price / weight, 1e3)  # beyond this, s overflows to infinity anyway
    p = math.sqrt(2 * target)
    nats = p * (1 + p * (1 / 6 + p * (1 / 36 + p * (1 / 270 + p / 4320)))) if target < 2 else target + 1
    while p > 0.01:  # below, the series is exact and the residual would cancel
        slope = -math.expm1(-nats)
        miss = nats - slope - target
        step = miss / (slope - miss * (1 - slope) / (2 * slope))
        nats -= step
        if not abs(step) > 1e-5:
            break
    return nats


@kernel
def choose_snrs(devices: ScaledDevices, price: float, chosen: Floats) -> None:
    """Fill `chosen` with the SNR s of each group."""
    for k in range(len(chosen)):
        chosen[k] = math.expm1(chosen_nats(price, devices.group_weight[k]))


@kernel
def uplink_worth(devices: ScaledDevices, price: float, chosen: Floats, worth: Floats) -> None:
    """Fill `chosen` likewise, and `worth` with c = W·g/(1 + s): an uplink's gain from x, net of airtime."""
    choose_snrs(devices, price, chosen)
    for i in range(len(worth)):
        group = devices.group[i]
        worth[i] = devices.group_weight[group] * devices.snr[i] / (1 + chosen[group])


@kernel
def rate_ceiling(price: float, local: float, uplink: float) -> tuple[float, float]:
    """A bound on the rate of modes with these sums of a and of c, and the x that reaches it.

    It is the maximum over x of ν(1 − x) + Σ a·x^(1/3) + Σ c·x. It holds at any ν, and is tight at their own.
    """
    cost = price - uplink
    root = math.sqrt(local / (3 * cost)) if 3 * cost > local else 1.0  # x^(1/3)
    return price * (1 - root**3) + uplink * root**3 + local * root, root**3


@kernel
def rate_and_price(devices: ScaledDevices, offloaded: Floats, guess: float) -> tuple[float, float]:
    """The best rate for these offloaded shares, and ν. `guess` is a similar decision's ν, or 0.

    ν equals the worth of more WPT time, Σ a·x^(−2/3)/3 + Σ W·g/(1 + s), where 1/x = 1 + Σ g/s. The
    logarithm of worth over ν is convex and falls, so Newton's method converges from below. From above
    it steps in log ν, which keeps ν positive.
    """
    weights, snrs = devices.group_weight, devices.group_snr
    local = 0.0
    for k in range(len(snrs)):
        snrs[k] = 0.0
    for i in range(len(offloaded)):
        kept = 1 - offloaded[i]
        local += devices.local[i] * (kept ** (1 / 3) if 0 < kept < 1 else kept)
        snrs[devices.group[i]] += devices.snr[i] * offloaded[i]
    scale = 0.0
    for k in range(len(snrs)):
        scale = max(scale, local / 3 + weights[k] * min(snrs[k], 1.0))
    if scale == 0:
        return 0.0, 1.0
    rate, price = 0.0, guess if guess > 0 else scale
    for _ in range(200):
        airtime = airtime_fall = uplink = worth = 0.0  # airtime and uplink rate are per unit of x
        for k in range(len(snrs)):
            if snrs[k] > 0:
                nats = chosen_nats(price, weights[k])
                inverse = 1 / math.expm1(nats)
                airtime += snrs[k] * inverse
                airtime_fall += snrs[k] * inverse * (1 + inverse) ** 2 / weights[k]
                uplink += weights[k] * snrs[k] * inverse * nats
                worth += weights[k] * snrs[k] * inverse / (1 + inverse)
        wpt = 1 / (1 + airtime)
        local_worth = local * wpt ** (-2 / 3) / 3
        rate = wpt * (3 * local_worth + uplink)
        worth = max(worth + local_worth, 1e-300)
        elasticity = price * (airtime + 2 / 3 * local_worth * wpt * airtime_fall) / worth
        step = math.log(worth / price) / (1 + elasticity)
        price *= 1 + step if step > 0 else math.exp(max(step, -20.0))
        if abs(step) < 1e-7:  # the rate's error is of second order, and so is the new price's
            break
    return rate, price
