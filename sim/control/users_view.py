"""The users as a learner sees them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from sim.arrays import Floats
from sim.control.users import UsersObservation, UsersOutcome
from sim.control.view import Features, View, unit_interval
from sim.physics.users import LOCAL, Allocation, best_gain_node, node_total, uplink_bps
from sim.scenario import Scenario

LEAST = 0.01
"""An action's lowest clock and power, as shares of the highest, and its least claim on a node."""
FAR = 1000.0
"""The time of an upload that cannot be made, and the most that any feature shows."""


class UsersView(View):
    """Each user has a row of the action, which holds for all of its tasks in the slot.

    The row has a score for each of the n nodes, and then the offloaded share, the clock, the power, and claims on
    airtime and CPU. The server is the node of the highest score that can be reached, and a node is divided as
    the claims on it are.
    """

    observed_keys = ("users.tasks", "users.motion", "users.positions_m", "users.positions")

    def __init__(self, scenario: Scenario) -> None:
        super().__init__(scenario)
        assert scenario.users
        self._users = users = scenario.users
        self.agents = [f"user_{user}" for user in range(users.count)]
        self.nodes = len(users.server_hz)
        self.action_shape = users.count, self.nodes + 5
        self.unit_s = users.tasks.bits.mean() * users.tasks.cycles_per_bit.mean() / users.cpu_hz.mean() or 1.0

    def features(self, seen: UsersObservation | None) -> Features:
        """Times, in what an average task takes on an average user. A user without a task has zeros.

        `local` (users) is the time of the user's tasks at its highest clock, and `left` the mean time to their
        deadlines. `upload` and `compute` (users, n) are their times on each node alone. Queues add their backlogs,
        and batteries the share that is left.
        """
        if seen is None:
            return self._without_tasks()
        tasks, per_s = np.maximum(self._by_user(np.ones(seen.bits.shape), seen), 1), 1 / self.unit_s
        rate_bps = uplink_bps(seen, seen.max_power_w[..., None], seen.gain)
        upload = (seen.bits * per_s)[..., None] / np.maximum(rate_bps, 1e-30)
        left = np.maximum(seen.deadline_s - seen.waited_s, 0) * (seen.bits > 0) * per_s
        found = {
            "local": self._by_user(seen.cycles * per_s / seen.max_cpu_hz, seen),
            "left": self._by_user(left, seen) / tasks,
            "upload": self._by_user(upload, seen),
            "compute": self._by_user(seen.cycles[..., None] * (per_s / seen.server_hz), seen),
        }
        if seen.queues:
            found["local_backlog"] = self._by_user(seen.local_backlog_s * per_s, seen) / tasks
            found["uplink_backlog"] = seen.uplink_backlog_s * per_s
            found["server_backlog"] = seen.server_backlog_s * per_s
        if self._users.battery_j is not None:
            found["battery"] = self._by_user(seen.battery_j, seen) / (tasks * self._users.battery_j)
        return {name: np.minimum(values, FAR) for name, values in found.items()}

    def decision(self, action: Floats, seen: UsersObservation) -> Allocation:
        nodes, rows = self.nodes, self.of_tasks(action, seen)
        offloaded, *amounts = unit_interval(np.moveaxis(rows[..., nodes:], -1, 0).astype(float, order="C"))
        server, access, offloaded = routed(rows[..., :nodes], offloaded, seen)
        clock, power, airtime, cpu = (np.maximum(values, LEAST) for values in amounts)
        shares = airtime / node_total(access, airtime), cpu / node_total(server, cpu)
        return Allocation(
            server, access, offloaded, clock * seen.max_cpu_hz, power * seen.max_power_w, *shares
        )

    def of_tasks(self, action: Floats, seen: UsersObservation) -> Floats:
        """Each task's row of the action."""
        return action if seen.bits.ndim > 1 else action[seen.user]

    def reward(self, outcome: UsersOutcome) -> Any:
        """The cost of the slot's tasks over the number of users, negated."""
        return -outcome.cost_s.sum(-1) / self._users.count

    def counts(self, outcome: UsersOutcome) -> bool:
        return outcome.task.size > 0

    def info(self, outcomes: Sequence[UsersOutcome]) -> dict[str, Any]:
        return super().info(outcomes) | {
            "tasks": sum(np.count_nonzero(outcome.bits, axis=-1) for outcome in outcomes),
            "cost_s": sum((outcome.cost_s.sum(-1) for outcome in outcomes), 0.0),
            "late_tasks": sum(outcome.late.sum(-1) for outcome in outcomes),
        }

    def _without_tasks(self) -> Features:
        users, pairs = self._users.count, (self._users.count, self.nodes)
        shapes: dict[str, Any] = {"local": users, "left": users, "upload": pairs, "compute": pairs}
        if self.scenario.queueing != "none":
            shapes |= {"local_backlog": users, "uplink_backlog": self.nodes, "server_backlog": self.nodes}
        if self._users.battery_j is not None:
            shapes["battery"] = users
        return {name: np.zeros(shape) for name, shape in shapes.items()}

    def _by_user(self, of_tasks: Floats, seen: UsersObservation) -> Floats:
        """The sum over each user's tasks. A batch of worlds has a task for each user already."""
        if seen.bits.ndim > 1:
            return of_tasks
        total = np.zeros((self._users.count, *of_tasks.shape[1:]))
        np.add.at(total, seen.user, of_tasks)
        return total


def routed(scores: Floats, offloaded: Floats, seen: UsersObservation) -> tuple[Any, Any, Any]:
    """Each task's server, access node and offloaded share, from its (n) scores and a share from 0 to 1."""
    heard, linked = seen.gain > 0, np.isfinite(seen.relay_s_per_bit)
    reached = heard if heard.all() else heard @ linked
    server = access = np.where(reached, np.nan_to_num(scores), -np.inf).argmax(-1)
    sends = offloaded > (0 if seen.divisible else 0.5)
    if not heard.all():
        direct = np.take_along_axis(heard, server[..., None], -1)[..., 0]
        access = np.where(direct, server, best_gain_node(seen.gain * linked.T[server]))
        sends &= reached.any(-1)
    sends &= seen.bits > 0
    return (
        np.where(sends, server, LOCAL),
        np.where(sends, access, LOCAL),
        sends * (offloaded if seen.divisible else 1.0),
    )
