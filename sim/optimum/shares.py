"""The best time shares for a cell whose offloaded shares are given (cell paper, eq. 15)."""

from typing import NamedTuple

import numpy as np

from sim.arrays import Floats
from sim.optimum.compiled import VECTOR, entry
from sim.optimum.time_price import CELL, choose_snrs, grouped, per_device, rate_and_price, unpacked
from sim.physics.cell import Cell


class TimeShares(NamedTuple):
    """How a slot is divided, and the weighted rate that results."""

    wpt_share: float
    airtime_share: Floats
    rate_bps: float


def best_time_shares(cell: Cell, offloaded: Floats) -> TimeShares:
    """The shares that give the highest rate, for offloaded shares from 0 to 1. They sum to at most 1."""
    airtime = np.empty(len(cell.weight))
    wpt, rate = _divide_slot(*unpacked(cell), per_device(cell, offloaded), airtime)
    return TimeShares(wpt, airtime, rate)


@entry(*CELL, VECTOR, VECTOR.copy(readonly=False))
def _divide_slot(
    weight: Floats, local_bps: Floats, snr: Floats, bps_per_nat: float, offloaded: Floats, airtime: Floats
) -> tuple[float, float]:
    devices = grouped(weight, local_bps, snr, bps_per_nat)
    rate, price = rate_and_price(devices, offloaded, 0.0)
    chosen = np.empty(len(devices.group_weight))
    choose_snrs(devices, price, chosen)
    total = 0.0
    for i in range(len(airtime)):
        airtime[i] = devices.snr[i] * offloaded[i] / chosen[devices.group[i]]
        total += airtime[i]
    # The hair keeps the sum at most 1 in whatever order it is added up.
    wpt = 1 / ((1 + total) * (1 + 4e-16 * (len(airtime) + 1))) if total > 0 else 1.0
    for i in range(len(airtime)):
        airtime[i] *= wpt
    return wpt, rate * devices.unit_bps
