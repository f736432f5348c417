"""Each task in turn takes what looks cheapest, counting the delay that it brings to the others."""

import numpy as np

from sim.control import UsersController, UsersDecision, UsersObservation
from sim.controllers.users.forecast import Traffic, cheapest_in_turn
from sim.physics.users import LOCAL, uplink_bps

MEMORY_SLOTS = 50
"""Over about this many slots with tasks, it averages how many go to each node."""


class Greedy(UsersController):
    """Each task in turn gets the choice of least forecast cost, plus the delay that it brings to the others."""

    def start(self) -> None:
        self._slot, self._slots, self._traffic = -1, 0.0, Traffic(np.zeros(1), np.zeros(1), 0.0)
        """Sums of slots and of tasks, in which the past fades."""

    def decide(self, seen: UsersObservation) -> UsersDecision:
        return self._with_queues(seen) if seen.queues else _least_crowded(seen)

    def _with_queues(self, seen: UsersObservation) -> UsersDecision:
        assert self.scenario.users
        tasks, nodes = seen.gain.shape
        if not self._slots:  # with no past to go by, expect this slot's tasks again, spread evenly
            even = np.full(nodes, tasks / nodes)
            self._slot, self._slots, self._traffic = seen.slot - 1, 1.0, Traffic(even, even, tasks)
        uplink, server, total = self._traffic
        per_slot = Traffic(uplink / self._slots, server / self._slots, total / self._slots)
        decision = cheapest_in_turn(seen, per_slot, self.scenario.users.count)

        kept = 1 - 1 / MEMORY_SLOTS
        self._slot, self._slots = seen.slot, kept * self._slots + seen.slot - self._slot
        sent = [np.bincount(np.asarray(node) + 1, minlength=nodes + 1)[1:] for node in decision[:2]]
        self._traffic = Traffic(kept * uplink + sent[1], kept * server + sent[0], kept * total + tasks)
        return decision


def _least_crowded(seen: UsersObservation) -> UsersDecision:
    """Routes alone, where nothing waits.

    Tasks that would each take t on a node of their own take (Σ√t)² in all when they share it in the best way.
    """
    with np.errstate(divide="ignore"):
        upload_s = seen.bits[:, None] / uplink_bps(seen, seen.max_power_w[:, None], seen.gain)
        thrifty_hz = np.minimum(np.cbrt(0.5 / (seen.user_s_per_j * seen.capacitance)), seen.max_cpu_hz)
    local_s = seen.cycles * (1 / thrifty_hz + seen.user_s_per_j * seen.capacitance * thrifty_hz**2)
    relay_s_per_bit = seen.relay_s_per_bit + seen.uav_s_per_j * seen.relay_j_per_bit
    server, access = np.full((2, len(seen.bits)), LOCAL)
    at_uplink, at_server = np.zeros((2, len(seen.server_hz)))  # each Σ√t so far
    for task in np.flatnonzero(seen.gain.any(1)):
        upload, compute = np.sqrt(upload_s[task]), np.sqrt(seen.cycles[task] / seen.server_hz)
        sending_s = upload * (upload * (1 + seen.user_s_per_j * seen.max_power_w[task]) + 2 * at_uplink)
        serving_s = compute * (compute + 2 * at_server)
        serving_s += seen.uav_s_per_j * seen.cycles[task] * seen.uav_j_per_cycle
        first = (sending_s + serving_s).argmin()
        added_s = sending_s[first] + seen.bits[task] * relay_s_per_bit[first] + serving_s
        last = added_s.argmin()
        if seen.divisible or added_s[last] < local_s[task]:
            share = local_s[task] / (local_s[task] + added_s[last]) if seen.divisible else 1.0
            access[task], server[task] = first, last
            at_uplink[first] += share * upload[first]
            at_server[last] += share * compute[last]
    return UsersDecision(server, access)
