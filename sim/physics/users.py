"""Latency, energy and cost of ground users' tasks, when nothing waits.

A task is cut in two. The user computes one part. The other is uploaded to an access node, relayed to a server
if that is another node, and computed there. Nodes are numbered UAVs first, then stations.
"""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from sim.arrays import Bools, Floats, Ints
from sim.physics.swarm import LATE_TOLERANCE

LOCAL = -1
"""The server and the access node of a task that its user computes alone."""
DROPPED_AT = 1 + LATE_TOLERANCE / 4
"""Times its deadline, so that rounding never drops a task that ends at its deadline."""


@dataclass(frozen=True, eq=False)
class Prices:
    """What a user's joule, a UAV's joule and lateness add to a task's cost, in seconds."""

    user_s_per_j: float
    uav_s_per_j: float
    late_s: float


class Band(Protocol):
    """Anything that knows an uplink's bandwidth and noise."""

    @property
    def bandwidth_hz(self) -> float: ...
    @property
    def noise_w(self) -> float: ...


@dataclass(frozen=True, eq=False)
class Offloading(Prices):
    """The m tasks of one slot, and the n nodes that can serve them.

    The arrays with a row per task may have leading batch axes.
    """

    bits: Floats
    """(m)"""
    cycles: Floats
    """(m)"""
    deadline_s: Floats
    """(m) Counted from the task's arrival; infinite without one."""
    waited_s: Floats
    """(m) From the task's arrival to the start of this slot."""
    weight: Floats
    """(m) What the task's cost is multiplied by."""
    max_cpu_hz: Floats
    """(m) The highest clock of the task's user."""
    capacitance: Floats
    """(m) The user's k: a cycle at clock f takes k·f² joules."""
    max_power_w: Floats
    """(m) The highest power of the user's radio."""
    gain: Floats
    """(m, n) The channel's power gain, fading included; 0 where the node is down or out of range."""
    bandwidth_hz: float
    """Of each node's uplink channel."""
    noise_w: float
    server_hz: Floats
    """(n)"""
    uav_j_per_cycle: Floats
    """(n) A UAV's k·F²; 0 for a station, whose energy costs nothing."""
    relay_s_per_bit: Floats
    """(n, n) Along the fastest route from row to column; 0 on the diagonal, and infinite without a route."""
    relay_j_per_bit: Floats
    """(n, n) What the UAVs spend on that route."""
    divisible: bool
    drop_late: bool


PER_TASK = ("bits", "cycles", "deadline_s", "waited_s", "weight", "max_cpu_hz", "capacitance", "max_power_w")
"""The fields of an `Offloading` that have one number for each task."""


class Allocation(NamedTuple):
    """Where and how each of m tasks runs. Every array is (m), with any leading batch axes."""

    server: Ints
    access: Ints
    offloaded: Floats
    cpu_hz: Floats
    power_w: Floats
    airtime_share: Floats
    cpu_share: Floats


class TaskCosts(NamedTuple):
    """What becomes of each task."""

    latency_s: Floats
    user_j: Floats
    uav_j: Floats
    late: Bools
    cost_s: Floats


def uplink_bps(band: Band, power_w: Floats, gain: Floats) -> Floats:
    """A user's rate while it sends: B·log₂(1 + p·gain/noise)."""
    rate: Floats = band.bandwidth_hz / np.log(2) * np.log1p(power_w * gain / band.noise_w)
    return rate


def gain_to(gain: Floats, access: Ints) -> Floats:
    """(m) Each task's gain to its access node; 0 for a local task."""
    return np.where(access == LOCAL, 0.0, np.take_along_axis(gain, access[..., None], -1)[..., 0])


def best_gain_node(gain: Floats) -> Ints:
    """(m) The node that hears each task's user best, or `LOCAL` where none does."""
    return np.where(gain.max(-1) > 0, gain.argmax(-1), LOCAL)


def node_total(node: Ints, values: Floats) -> Floats:
    """(m) The sum of `values` over the tasks that are at the same node as each task, in the same world."""
    worlds = np.arange(np.prod(node.shape[:-1], dtype=int)).reshape(*node.shape[:-1], 1)
    place = worlds * (node.max(initial=0) + 2) + node + 1
    total: Floats = np.bincount(place.ravel(), values.ravel())[place].astype(float, copy=False)
    return total


def equal_shares(node: Ints) -> Floats:
    """(m) One over the number of tasks at the same node; 0 for a local task."""
    shares: Floats = (node != LOCAL) / node_total(node, np.ones(node.shape))
    return shares


def within_capacity(allocation: Allocation) -> Allocation:
    """The same, with the shares of a node scaled down where they sum to more than 1."""
    airtime, cpu = allocation.airtime_share, allocation.cpu_share
    return allocation._replace(
        airtime_share=airtime / np.maximum(node_total(allocation.access, airtime), 1.0),
        cpu_share=cpu / np.maximum(node_total(allocation.server, cpu), 1.0),
    )


def at_full_effort(slot: Offloading, node: Ints, offloaded: Floats | float) -> Allocation:
    """Each task's share runs on the node that it is uploaded to, with equal shares and top clock and power."""
    share = equal_shares(node)
    return Allocation(
        node, node, (node != LOCAL) * offloaded, slot.max_cpu_hz, slot.max_power_w, share, share
    )


def whole_to_best_gain(slot: Offloading) -> Allocation:
    """Every task goes whole to the node that hears it best."""
    return at_full_effort(slot, best_gain_node(slot.gain), 1.0)


def is_past(latency_s: Floats, deadline_s: Floats) -> Bools:
    """Whether a task is late. Rounding never makes it so."""
    return latency_s > deadline_s * (1 + LATE_TOLERANCE)


def cost_s(
    prices: Prices, weight: Floats, latency_s: Floats, user_j: Floats, uav_j: Floats, late: Bools
) -> Floats:
    """(m) Latency, energy and lateness as one number, in seconds."""
    energy_s = prices.user_s_per_j * user_j + prices.uav_s_per_j * uav_j
    return weight * (latency_s + energy_s + prices.late_s * late)


def task_costs(slot: Offloading, allocation: Allocation) -> TaskCosts:
    """What an allocation leads to, if each task has its shares to itself and nothing fails."""
    server, access, offloaded, cpu_hz, power_w, airtime_share, cpu_share = allocation
    sent_bits, kept_cycles = offloaded * slot.bits, (1 - offloaded) * slot.cycles
    sending_s = _time_s(sent_bits, uplink_bps(slot, power_w, gain_to(slot.gain, access)))

    local_s = _time_s(kept_cycles, cpu_hz)
    upload_s = _time_s(sending_s, airtime_share)
    relay_s = sent_bits * slot.relay_s_per_bit[access, server]
    server_s = _time_s(offloaded * slot.cycles, cpu_share * slot.server_hz[server])
    latency_s = slot.waited_s + np.maximum(local_s, upload_s + relay_s + server_s)
    late = is_past(latency_s, slot.deadline_s)

    local_j = slot.capacitance * cpu_hz**2 * kept_cycles
    upload_j = power_w * sending_s
    relay_j = sent_bits * slot.relay_j_per_bit[access, server]
    server_j = offloaded * slot.cycles * slot.uav_j_per_cycle[server]
    if slot.drop_late:  # each step is paid for as far as it got, with all links as one step
        left_s = np.where(late, np.maximum(DROPPED_AT * slot.deadline_s - slot.waited_s, 0.0), np.inf)
        latency_s = np.where(late, np.maximum(slot.deadline_s, slot.waited_s), latency_s)
        local_j = local_j * _done(left_s, local_s)
        upload_j = upload_j * _done(left_s, upload_s)
        relay_j = relay_j * _done(left_s - upload_s, relay_s)
        server_j = server_j * _done(left_s - upload_s - relay_s, server_s)
    user_j, uav_j = local_j + upload_j, relay_j + server_j
    costs_s = cost_s(slot, slot.weight, latency_s, user_j, uav_j, late)
    return TaskCosts(latency_s, user_j, uav_j, late, costs_s)


def least_latency_s(slot: Offloading) -> Floats:
    """(m) What no decision can beat: each task has its best uplink and the fastest server to itself."""
    rate_bps = uplink_bps(slot, slot.max_power_w, slot.gain.max(-1))
    remote_per_s = rate_bps / (slot.bits + rate_bps * slot.cycles / slot.server_hz.max())
    local_per_s = slot.max_cpu_hz / slot.cycles
    per_s = local_per_s + remote_per_s if slot.divisible else np.maximum(local_per_s, remote_per_s)
    latency_s: Floats = slot.waited_s + 1 / per_s
    return latency_s


def _time_s(work: Floats, rate: Floats) -> Floats:
    """No work takes no time, even at a rate of 0."""
    return work / np.where(work > 0, rate, 1.0)


def _done(available_s: Floats, needed_s: Floats) -> Floats:
    return _time_s(np.clip(available_s, 0.0, needed_s), needed_s)
