"""Cells with the paper's constants, and their best rates by enumeration and by CVXPY."""

import itertools

import cvxpy as cp
import numpy as np
from hypothesis import strategies as st

from sim.arrays import sealed
from sim.control import CellObservation
from sim.optimum.shares import best_time_shares
from sim.physics import cell as physics
from sim.physics.radio import path_gain


def cell_of(gain, weight=None, efficiency=0.51, slot=0):
    gain = np.asarray(gain, float)
    weight = np.resize([1.0, 1.5] if weight is None else np.asarray(weight, float), len(gain))
    harvest_w = efficiency * 3.0 * gain
    return CellObservation(
        weight=sealed(weight),
        local_bps=sealed(np.cbrt(harvest_w / 1e-26) / 100),
        snr=sealed(harvest_w * gain / 1e-10),
        bps_per_nat=2e6 / 1.1 / np.log(2),
        slot=slot,
        uav=0,
        device=sealed(np.arange(len(gain))),
        gain=sealed(gain),
    )


def mean_gain(distance_m):
    return 4.11 * path_gain(np.asarray(distance_m, float), 915e6, 2.8)


def faded_gain(rng, count):
    return mean_gain(rng.uniform(2.5, 5.2, count)) * rng.exponential(size=count)


def hard_cell(count):
    """Near-equal devices, each with as much less weight as it has more SNR, so that none outdoes another."""
    advantage = np.linspace(1, 1.1, count)
    return cell_of(mean_gain(3.0) * advantage, advantage**-2)


@st.composite
def any_cells(draw, most=20):
    """Cells with gains from 1e-12 to 1e-2, weights over twelve decades, ties and zeros."""
    count, rng = draw(st.integers(1, most)), np.random.default_rng(draw(st.integers(0, 2**32)))
    gains = [faded_gain(rng, count), 10 ** rng.uniform(-12, -2, count), np.full(count, mean_gain(3.0))]
    weights = [None, rng.uniform(0, 3, count), 10 ** rng.uniform(-6, 6, count), rng.integers(0, 3, count)]
    reached = rng.random(count) >= rng.choice([0, 0, 0.3])
    return cell_of(gains[rng.integers(3)] * reached, weights[rng.integers(4)])


def rate_bps(cell, offloaded):
    """What the physics pays for these offloaded shares with their best time shares."""
    wpt_share, airtime_share, _ = best_time_shares(cell, offloaded)
    return float(physics.weighted_rate_bps(cell, offloaded, wpt_share, airtime_share))


def enumerated_bps(cell):
    every = itertools.product([0.0, 1.0], repeat=len(cell.weight))
    return max(best_time_shares(cell, np.array(modes)).rate_bps for modes in every)


def cvxpy_bps(cell, offloaded=None):
    """The best rate for these offloaded shares, or over all shares from 0 to 1."""
    count = len(cell.weight)
    wpt, airtime = cp.Variable(nonneg=True), cp.Variable(count, nonneg=True)
    if offloaded is None:
        sent = cp.Variable(count, nonneg=True)
        local = cp.power(wpt - sent, 1 / 3)
    else:
        sent, local = offloaded * wpt, np.cbrt(1 - offloaded) * cp.power(wpt, 1 / 3)
    uplink = -cp.rel_entr(airtime, airtime + cp.multiply(cell.snr, sent))
    rate = (cell.weight * cell.local_bps / cell.bps_per_nat) @ local + cell.weight @ uplink
    return cell.bps_per_nat * cp.Problem(cp.Maximize(rate), [wpt + cp.sum(airtime) <= 1]).solve(cp.CLARABEL)
