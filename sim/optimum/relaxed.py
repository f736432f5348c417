"""The best offloaded shares when a device may divide its harvest. Letters are those of `time_price`.

At a price ν, WPT time is worth c = W·g/(1 + s) to an uplink. A device computes with the first
k = (a/3c)^(3/2) of the WPT share, where computing is worth more than that, and uploads with the rest.
"""

import math

import numpy as np

from sim.arrays import Floats
from sim.optimum.compiled import entry, kernel
from sim.optimum.time_price import CELL, grouped, unpacked, uplink_worth
from sim.physics.cell import Cell


def best_partial_shares(cell: Cell) -> Floats:
    """The offloaded shares, each from 0 to 1, that give the highest rate with their best time shares."""
    return _bisect_price(*unpacked(cell))


@kernel
def _filling_wpt(kept: Floats, airtime_per_wpt: Floats) -> float:
    """The x that fills the slot: x + Σ (g/s)·max(0, x − k) = 1. Newton's method ends exactly on it."""
    wpt = 1.0
    while True:
        offset = slope = 1.0
        for i in range(len(kept)):
            if kept[i] < wpt:
                offset += airtime_per_wpt[i] * kept[i]
                slope += airtime_per_wpt[i]
        if not offset / slope < wpt:
            return wpt
        wpt = offset / slope


@entry(*CELL)
def _bisect_price(weight: Floats, local_bps: Floats, snr: Floats, bps_per_nat: float) -> Floats:
    devices = grouped(weight, local_bps, snr, bps_per_nat)
    count = len(weight)
    chosen = np.empty(len(devices.group_weight))
    worth, kept, airtime_per_wpt = np.empty(count), np.empty(count), np.empty(count)
    low, high, wpt = 0.0, 1e-200, 1.0
    for i in range(count):  # the price is at most the rate, and that at most this sum
        high += devices.local[i] + devices.group_weight[devices.group[i]] * math.log1p(devices.snr[i])
    while high - low > 1e-13 * high > 1e-250:
        price = (low + high) / 2
        uplink_worth(devices, price, chosen, worth)
        for i in range(count):
            ratio = devices.local[i] / (3 * worth[i]) if worth[i] > 0 else math.inf
            kept[i], airtime_per_wpt[i] = ratio * math.sqrt(ratio), devices.snr[i] / chosen[devices.group[i]]
        wpt = _filling_wpt(kept, airtime_per_wpt)
        total, local_factor = 0.0, wpt ** (-2 / 3) / 3
        for i in range(count):
            total += max(worth[i], devices.local[i] * local_factor)
        low, high = (price, high) if total > price else (low, price)
    offloaded = np.empty(count)
    for i in range(count):
        offloaded[i] = max(0.0, 1 - kept[i] / wpt)
    return offloaded
