"""Energy and latency in a swarm that shares its tasks. Equation numbers are the swarm paper's."""

from dataclasses import dataclass

import numpy as np

from sim.arrays import Bools, Floats

LATE_TOLERANCE = 1e-9


@dataclass(frozen=True, eq=False)
class Swarm:
    """The CPUs and links of n UAVs during one slot. In an (n, n) array, the row sends and the column receives."""

    cpu_bits_per_s: Floats
    """(n) f/c."""
    cpu_j_per_bit: Floats
    """(n) k c f² (eq. 5)."""
    in_range: Bools
    """(n, n) Where a share may go. The diagonal is always true."""
    link_s_per_bit: Floats
    """(n, n) 1/R (eq. 8); 0 on the diagonal and out of range."""
    link_j_per_bit: Floats
    """(n, n) P/R (eq. 9); 0 on the diagonal and out of range."""


def flow_bits(split: Floats, task_bits: Floats) -> Floats:
    """The bits that each UAV hands to each UAV: x = λ d."""
    return split * task_bits[..., None]


def uav_energy_j(flows: Floats, swarm: Swarm) -> Floats:
    """What each UAV spends on computing and sending (eq. 11)."""
    load = np.einsum("...ij->...j", flows)
    energy: Floats = swarm.cpu_j_per_bit * load + np.einsum("...ij,...ij->...i", flows, swarm.link_j_per_bit)
    return energy


def weighted_energy_j(load_bits: Floats, energy_j: Floats) -> Floats:
    """The UAVs' energies, each weighted by its share of the load (eq. 13); 0 without tasks."""
    return per_bit(np.einsum("...i,...i->...", load_bits, energy_j), load_bits.sum(-1), otherwise=0.0)


def route_s_per_bit(swarm: Swarm) -> Floats:
    """(n, n) The time to send and compute one bit, when nothing waits (eq. 14, 15)."""
    return swarm.link_s_per_bit + 1 / swarm.cpu_bits_per_s[..., None, :]


def unqueued_latency_s(flows: Floats, swarm: Swarm) -> Floats:
    """The mean latency of a bit when nothing waits (eq. 18); NaN without tasks."""
    delay = np.einsum("...ij,...ij->...", flows * flows, route_s_per_bit(swarm))
    return per_bit(delay, np.einsum("...ij->...", flows), otherwise=np.nan)


def route_bits_per_s(swarm: Swarm) -> Floats:
    """(n, n) The speed of each route, 0 out of range. Shares in proportion to it give the least latency."""
    return swarm.in_range / route_s_per_bit(swarm)


def least_latency_s(task_bits: Floats, reach_bits_per_s: Floats) -> Floats:
    """The latency that no split can beat, given the row sums of `route_bits_per_s`; NaN without tasks."""
    return per_bit((task_bits**2 / reach_bits_per_s).sum(-1), task_bits.sum(-1), otherwise=np.nan)


def is_late(latency_s: Floats, limit_s: float) -> Bools:
    """Whether a slot breaks constraint C3 (eq. 19). A slot without a latency does not."""
    return latency_s > limit_s * (1 + LATE_TOLERANCE)


def reward(
    energy_j: Floats, latency_s: Floats, limit_s: float, energy_gain: float = 1000.0, delay_gain: float = 10.0
) -> Floats:
    """The reward that all UAVs share (eq. 25, with Table 1's coefficients); 0 without tasks."""
    on_time = per_bit(np.full_like(energy_j, energy_gain), energy_j, otherwise=0.0)
    return np.where(is_late(latency_s, limit_s), delay_gain * (limit_s - latency_s), on_time)


def per_bit(total: Floats, bits: Floats, otherwise: float) -> Floats:
    """A total over its bits, where there are any."""
    ratio: Floats = np.divide(total, bits, out=np.full(np.shape(total), otherwise), where=bits > 0)
    return ratio
