"""Computation rates in a wireless-powered cell. Equation numbers are the cell paper's.

x is the WPT phase's share of the slot, and y a device's share of airtime. A device spends the share
`offloaded` of its harvest on uploading and the rest on computing; in the paper that share is 0 or 1.
"""

from dataclasses import dataclass

import numpy as np

from sim.arrays import Floats


@dataclass(frozen=True, eq=False)
class Cell:
    """The m devices of a cell during one slot, reduced to what decides their rates."""

    weight: Floats
    """(m) What a device's bit counts for in the weighted rate."""
    local_bps: Floats
    """(m) A device's local rate if the WPT phase took the whole slot."""
    snr: Floats
    """(m) A device's uplink SNR if its airtime were as long as the WPT phase."""
    bps_per_nat: float
    """B / (v ln 2): the uplink's rate for each unit of ln(1 + SNR)."""


def harvest_w(efficiency: Floats, wpt_power_w: Floats, gain: Floats) -> Floats:
    """The power that a device collects during the WPT phase (eq. 1)."""
    return efficiency * wpt_power_w * gain


def cpu_rate_bps(power_w: Floats, capacitance: Floats, cycles_per_bit: Floats) -> Floats:
    """The rate of a device's CPU at a given power (eq. 3, 4)."""
    rate: Floats = np.cbrt(power_w / capacitance) / cycles_per_bit
    return rate


def local_rate_bps(cell: Cell, offloaded: Floats, wpt_share: Floats | float) -> Floats:
    """Each device's local rate (eq. 4)."""
    rate: Floats = cell.local_bps * np.cbrt((1 - offloaded) * wpt_share)
    return rate


def uplink_rate_bps(
    cell: Cell, offloaded: Floats, wpt_share: Floats | float, airtime_share: Floats
) -> Floats:
    """Each device's uploaded bits per second of the slot (eq. 7); 0 without airtime."""
    airtime = np.maximum(airtime_share, 1e-200)  # keeps the SNR finite where the factor in front is 0
    rate: Floats = cell.bps_per_nat * airtime_share * np.log1p(cell.snr * offloaded * wpt_share / airtime)
    return rate


def weighted_rate_bps(
    cell: Cell, offloaded: Floats, wpt_share: Floats | float, airtime_share: Floats
) -> Floats:
    """The weighted sum computation rate (eq. 8)."""
    local = local_rate_bps(cell, offloaded, wpt_share)
    uplink = uplink_rate_bps(cell, offloaded, wpt_share, airtime_share)
    rate: Floats = (cell.weight * (local + uplink)).sum(-1)
    return rate
