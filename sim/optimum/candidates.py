"""The best among a few candidate modes, each with its best time shares (cell paper, eq. 21).

A candidate is passed over when its ceiling, at the price of time of a similar one, is below the best rate.
"""

import sys

import numpy as np

from sim.arrays import Floats
from sim.optimum.compiled import INTEGER, VECTOR, entry, kernel
from sim.optimum.ordering import descending
from sim.optimum.time_price import (
    CELL,
    TIE,
    ScaledDevices,
    grouped,
    per_device,
    rate_and_price,
    rate_ceiling,
    unpacked,
    uplink_worth,
)
from sim.physics.cell import Cell


def best_prefix(cell: Cell, score: Floats) -> Floats:
    """The best of the m + 1 modes in which the devices with the highest scores upload."""
    return _best_prefix(*unpacked(cell), per_device(cell, score))


def best_flips(cell: Cell, offloaded: Floats, rounds: int = sys.maxsize) -> Floats:
    """Change the mode of the one device that gains most, up to `rounds` times or until none gains."""
    return _best_flips(*unpacked(cell), per_device(cell, offloaded), rounds)


@kernel
def _appraise(
    devices: ScaledDevices, modes: Floats, guess: float, worth: Floats
) -> tuple[float, float, float, float]:
    """These modes' rate, price, Σ a and Σ c. `worth` becomes each device's c at that price."""
    rate, price = rate_and_price(devices, modes, guess)
    uplink_worth(devices, price, np.empty(len(devices.group_weight)), worth)
    local = uplink = 0.0
    for i in range(len(modes)):
        local += devices.local[i] * (1 - modes[i])
        uplink += worth[i] * modes[i]
    return rate, price, local, uplink


@entry(*CELL, VECTOR)
def _best_prefix(weight: Floats, local_bps: Floats, snr: Floats, bps_per_nat: float, score: Floats) -> Floats:
    devices = grouped(weight, local_bps, snr, bps_per_nat)
    order = descending(score)
    modes, worth = np.zeros(len(order)), np.empty(len(order))
    best, price, local, uplink = _appraise(devices, modes, 0.0, worth)
    length = 0
    for position, i in enumerate(order):
        if devices.snr[i] > 0:
            modes[i], local, uplink = 1.0, max(local - devices.local[i], 0.0), uplink + worth[i]
            if rate_ceiling(price, local, uplink)[0] > best:
                rate, price, local, uplink = _appraise(devices, modes, price, worth)
                if rate > best * (1 + TIE):
                    best, length = rate, position + 1
    for position in range(length, len(order)):
        modes[order[position]] = 0.0
    return modes


@entry(*CELL, VECTOR, INTEGER)
def _best_flips(
    weight: Floats, local_bps: Floats, snr: Floats, bps_per_nat: float, offloaded: Floats, rounds: int
) -> Floats:
    devices = grouped(weight, local_bps, snr, bps_per_nat)
    modes, worth, price = offloaded.copy(), np.empty(len(offloaded)), 0.0
    for _ in range(rounds):
        best, price, local, uplink = _appraise(devices, modes, price, worth)
        chosen = -1
        for i in range(len(modes)):
            flip = 1 - 2 * modes[i]
            its_local, its_uplink = max(local - flip * devices.local[i], 0.0), uplink + flip * worth[i]
            if rate_ceiling(price, its_local, its_uplink)[0] > best:
                modes[i] += flip
                rate = rate_and_price(devices, modes, price)[0]
                modes[i] -= flip
                if rate > best * (1 + TIE):
                    best, chosen = rate, i
        if chosen < 0:
            break
        modes[chosen] = 1 - modes[chosen]
    return modes
