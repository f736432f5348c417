"""The best among a few candidate modes, each with its best time shares (cell paper, eq. 21)."""

import sys

import numpy as np

from sim.arrays import Floats
from sim.optimum.compiled import INTEGER, VECTOR, entry
from sim.optimum.ordering import descending
from sim.optimum.time_price import CELL, TIE, grouped, per_device, rate_and_price, unpacked
from sim.physics.cell import Cell


def best_prefix(cell: Cell, score: Floats) -> Floats:
    """The best of the m + 1 modes in which the devices with the highest scores upload."""
    return _best_prefix(*unpacked(cell), per_device(cell, score))


def best_flips(cell: Cell, offloaded: Floats, rounds: int = sys.maxsize) -> Floats:
    """Change the mode of the one device that gains most, up to `rounds` times or until none gains."""
    return _best_flips(*unpacked(cell), per_device(cell, offloaded), rounds)


@entry(*CELL, VECTOR)
def _best_prefix(weight: Floats, local_bps: Floats, snr: Floats, bps_per_nat: float, score: Floats) -> Floats:
    devices = grouped(weight, local_bps, snr, bps_per_nat)
    order = descending(score)
    modes = np.zeros(len(order))
    best, price = rate_and_price(devices, modes, 0.0)
    length = 0
    for position in range(len(order)):
        if devices.snr[order[position]] > 0:
            modes[order[position]] = 1.0
            rate, price = rate_and_price(devices, modes, price)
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
    modes = offloaded.copy()
    for _ in range(rounds):
        best, price = rate_and_price(devices, modes, 0.0)
        chosen = -1
        for i in range(len(modes)):
            modes[i] = 1 - modes[i]
            rate = rate_and_price(devices, modes, price)[0]
            modes[i] = 1 - modes[i]
            if rate > best * (1 + TIE):
                best, chosen = rate, i
        if chosen < 0:
            break
        modes[chosen] = 1 - modes[chosen]
    return modes
