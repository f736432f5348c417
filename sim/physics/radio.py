"""Path loss, fading, and the trade between a link's rate and its power."""

import numpy as np

from sim.arrays import Floats

LIGHT_M_PER_S = 3e8  # as both papers round it
NEAREST_M = 1.0


def path_gain(distance_m: Floats, carrier_hz: float | Floats, exponent: float = 2.0) -> Floats:
    """The share of the sent power that arrives (cell paper, section 5.1). Nearer than 1 m counts as 1 m."""
    gain: Floats = (LIGHT_M_PER_S / (4 * np.pi * carrier_hz * np.maximum(distance_m, NEAREST_M))) ** exponent
    return gain


def fading(rng: np.random.Generator, count: int, rician_k: float) -> Floats:
    """Power factors with mean 1. `rician_k` is the direct path's power over the scattered; 0 is Rayleigh."""
    real, imaginary = rng.standard_normal((2, count))
    power: Floats = ((real + (2 * rician_k) ** 0.5) ** 2 + imaginary**2) / (2 * rician_k + 2)
    return power


def link_power_w(rate_bps: Floats, gain: Floats, bandwidth_hz: Floats, noise_w_per_hz: Floats) -> Floats:
    """The power that sustains a rate (swarm paper, eq. 7)."""
    power: Floats = bandwidth_hz * noise_w_per_hz * np.expm1(np.log(2) * rate_bps / bandwidth_hz) / gain
    return power


def link_rate_bps(power_w: Floats, gain: Floats, bandwidth_hz: Floats, noise_w_per_hz: Floats) -> Floats:
    """The rate that a power sustains (swarm paper, eq. 6)."""
    rate: Floats = bandwidth_hz * np.log1p(gain * power_w / (bandwidth_hz * noise_w_per_hz)) / np.log(2)
    return rate
