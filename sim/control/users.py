"""The users tier's contract: where and how each ground user's task runs. What a controller is shown is read-only."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from sim.arrays import Bools, Floats, Ints
from sim.control.controller import Controller
from sim.control.decisions import SUM_TOLERANCE, DecisionError, numbers
from sim.physics.users import LOCAL, Allocation, Offloading, best_gain_node, node_total, within_capacity

LEAST_SHARE = 1e-30
"""Of a clock, a power or a node. With less, times would not stay finite."""


@dataclass(frozen=True, eq=False)
class UsersObservation(Offloading):
    """The m ≥ 1 tasks that are due at the start of a slot, in the order of their arrival, and the n nodes."""

    slot: int
    slot_s: float
    queues: bool
    """Whether work waits for radios and CPUs. Shares then play no part; otherwise the backlogs are 0."""
    task: Ints
    """(m) The tasks' ids."""
    user: Ints
    """(m) A user may have several tasks in one slot."""
    position_m: Floats
    """(m, 3) Where each task's user is."""
    battery_j: Floats
    """(m) The charge that each task's user has left; infinite without a battery."""
    local_backlog_s: Floats
    """(m) The work that each task's user has yet to compute."""
    node_position_m: Floats
    """(n, 3)"""
    alive: Bools
    """(n)"""
    uplink_backlog_s: Floats
    """(n) The uploads that each node has yet to receive, at this slot's gains."""
    relay_backlog_s: Floats
    """(n, n) What the links of each route have yet to send."""
    server_backlog_s: Floats
    """(n) The work that is at each node's CPU."""


class UsersDecision(NamedTuple):
    """A value for each task, or one for all. What is left out gets the best values."""

    server: ArrayLike
    """The node that computes the task, or −1 for its user alone."""
    access: ArrayLike | None = None
    """The node that it is uploaded to. Left out, that is the server, or else the best gain with a route to it."""
    offloaded: ArrayLike | None = None
    """The share of the task that goes to the server."""
    cpu_hz: ArrayLike | None = None
    """The user's clock."""
    power_w: ArrayLike | None = None
    """The power of the user's radio."""
    airtime_share: ArrayLike | None = None
    """Of the access node's uplink channel."""
    cpu_share: ArrayLike | None = None
    """Of the server's CPU."""


class UsersOutcome(NamedTuple):
    """What became of one slot's tasks, known once the last has ended. Each array has a value per task."""

    slot: int
    task: Ints
    user: Ints
    bits: Floats
    latency_s: Floats
    late: Bools
    cost_s: Floats


class UsersController(Controller):
    """Decides where and how the users' tasks run. It is asked once in each slot that has any."""

    tier = "users"

    @abstractmethod
    def decide(self, seen: UsersObservation) -> ArrayLike | UsersDecision:
        """(m) Each task's server, with −1 for none; or a decision that says more."""


def checked_users(decision: Any, seen: UsersObservation) -> Allocation:
    """The decision in full. Values that play no part in a task become 0."""
    in_full = isinstance(decision, UsersDecision | Allocation)
    given = UsersDecision(*decision) if in_full else UsersDecision(decision)
    server = _nodes(given.server, "server", seen)
    offloaded = _offloaded(given.offloaded, server, seen)
    sends, computes = offloaded != 0, offloaded != 1
    server = np.where(sends, server, LOCAL)
    access = _access(given.access, server, seen)
    cpu_hz = _amounts(given.cpu_hz, "cpu_hz", seen.max_cpu_hz, computes, seen)
    power_w = _amounts(given.power_w, "power_w", seen.max_power_w, sends, seen)
    if seen.queues:
        return Allocation(server, access, offloaded, cpu_hz, power_w, sends * 1.0, sends * 1.0)

    airtime = _shares(given.airtime_share, "airtime_share", access, seen)
    cpu = _shares(given.cpu_share, "cpu_share", server, seen)
    pinned = within_capacity(Allocation(server, access, offloaded, cpu_hz, power_w, airtime, cpu))
    if not np.isnan(pinned[2:]).any():
        return pinned
    from sim.optimum.offloading import best_completion  # numba is slow to import

    return best_completion(seen, pinned).allocation


def _nodes(value: Any, name: str, seen: UsersObservation) -> Ints:
    node, last = _per_task(value, name, seen), len(seen.server_hz) - 1
    valid = (node >= LOCAL) & (node <= last) & (node == np.floor(node))
    _require(valid, seen, name, node, f"it must be a whole number from -1 (none) to {last}")
    return node.astype(np.int64)


def _offloaded(value: Any, server: Ints, seen: UsersObservation) -> Floats:
    """NaN where the share is open."""
    if value is None:
        return np.where(server == LOCAL, 0.0, np.nan if seen.divisible and not seen.queues else 1.0)
    share = np.where(server == LOCAL, 0.0, _per_task(value, "offloaded", seen))
    if seen.divisible:
        _require((share >= 0) & (share <= 1), seen, "offloaded", share, "it must be from 0 to 1")
    else:
        rule = "it must be 0 or 1, as users.tasks.divisible is false"
        _require((share == 0) | (share == 1), seen, "offloaded", share, rule)
    return share


def _access(value: Any, server: Ints, seen: UsersObservation) -> Ints:
    local, task = server == LOCAL, np.arange(len(server))
    if value is None:
        access, far = server.copy(), ~local & (seen.gain[task, server] == 0)
        if far.any():
            access[far] = best_gain_node(seen.gain[far] * np.isfinite(seen.relay_s_per_bit.T[server[far]]))
            rule = "that node is down, or neither in the user's range nor linked to a node that is. See seen.gain"
            _require(local | (access != LOCAL), seen, "server", server, rule)
        return access
    access = np.where(local, LOCAL, _nodes(value, "access", seen))
    heard = (access != LOCAL) & (seen.gain[task, access] > 0)
    _require(local | heard, seen, "access", access, "it must be a node where seen.gain is above 0")
    rule = "no route leads there from its access node. See seen.relay_s_per_bit"
    _require(local | np.isfinite(seen.relay_s_per_bit[access, server]), seen, "server", server, rule)
    return access


def _amounts(value: Any, name: str, most: Floats, used: Bools, seen: UsersObservation) -> Floats:
    """Values from above 0 up to `most`, for the tasks that use them; NaN where they are open."""
    if value is None:
        return np.where(used, most if seen.queues else np.nan, 0.0)
    amount = _per_task(value, name, seen)
    valid = ~used | ((amount >= LEAST_SHARE * most) & (amount <= most * (1 + SUM_TOLERANCE)))
    if not valid.all():
        top = most[valid.argmin()]
        rule = f"it must be above 0, from {LEAST_SHARE * top:g} to at most {top:g}"
        _require(valid, seen, name, amount, rule)
    return np.where(used, np.minimum(amount, most), 0.0)


def _shares(value: Any, name: str, node: Ints, seen: UsersObservation) -> Floats:
    share = _amounts(value, name, np.ones(len(node)), node != LOCAL, seen)
    total = node_total(node, share)
    for at in np.flatnonzero(total > 1 + SUM_TOLERANCE)[:1]:
        rule = f"those at node {node[at]} sum to {total[at]:.9g}, and must sum to at most 1"
        _require(node != node[at], seen, name, share, rule)
    return share


def _per_task(value: Any, name: str, seen: UsersObservation) -> Floats:
    if np.isscalar(value):
        return np.full(len(seen.task), numbers(value, (), name))
    return numbers(value, seen.task.shape, name)


def _require(valid: Bools, seen: UsersObservation, name: str, values: Floats | Ints, rule: str) -> None:
    if not valid.all():
        at = valid.argmin()
        task = f"task {seen.task[at]} of user {seen.user[at]}"
        raise DecisionError(f"{task} has {name} = {values[at]:g}, but {rule}.")
