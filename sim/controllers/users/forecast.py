"""What a task would cost behind the queues of its user's CPU, an uplink, the links and a server."""

import math
from typing import Any, NamedTuple

import numpy as np
from numba import from_dtype

from sim.arrays import Floats
from sim.control import UsersDecision, UsersObservation
from sim.optimum.compiled import FLOAT, INTEGER, MATRIX, VECTOR, entry, kernel
from sim.physics.users import PER_TASK, uplink_bps

STEPS = 20
"""A divisible task's offloaded share is a multiple of one over this."""
CANDIDATES = 4
"""A task tries this many access nodes: those where its upload would end first."""

TASK = np.dtype(
    [(name, float) for name in (*PER_TASK, "offloaded", "cpu_hz")]
    + [(name, np.int64) for name in ("user", "server", "access")]
)
QUEUE = np.dtype([("backlog_s", float), ("tasks_per_s", float)])
Record = Any


class Traffic(NamedTuple):
    """Numbers of tasks: at each node's uplink, at each node's CPU, and in all."""

    uplink: Floats
    server: Floats
    total: float


class Terms(NamedTuple):
    """What is the same for all of one task's choices."""

    user_s_per_j: float
    late_s: float
    others: float
    """The mean weight of a task, over this one's."""
    ahead_s: float
    """The tasks that follow it in this slot are as many as would arrive in this time."""


def cheapest_in_turn(seen: UsersObservation, per_slot: Traffic, users: int) -> UsersDecision:
    """Each task's route, offloaded share and clock, if `per_slot` tasks go on coming."""
    tasks = np.empty(len(seen.user), TASK)
    for name in (*PER_TASK, "user"):
        tasks[name] = getattr(seen, name)
    cpus, (uplinks, servers) = np.empty(users, QUEUE), np.empty((2, len(seen.server_hz)), QUEUE)
    cpus["backlog_s"][seen.user] = seen.local_backlog_s
    cpus["tasks_per_s"] = per_slot.total / users / seen.slot_s
    uplinks["backlog_s"], uplinks["tasks_per_s"] = seen.uplink_backlog_s, per_slot.uplink / seen.slot_s
    servers["backlog_s"], servers["tasks_per_s"] = seen.server_backlog_s, per_slot.server / seen.slot_s
    _choose_all(
        tasks,
        cpus,
        uplinks,
        servers,
        uplink_bps(seen, seen.max_power_w[:, None], seen.gain),
        seen.server_hz,
        seen.uav_j_per_cycle,
        seen.relay_s_per_bit,
        seen.relay_j_per_bit,
        seen.relay_backlog_s.copy(),
        np.array([seen.user_s_per_j, seen.uav_s_per_j, seen.late_s, seen.slot_s]),
        STEPS if seen.divisible else 1,
    )
    return UsersDecision(tasks["server"], tasks["access"], tasks["offloaded"], tasks["cpu_hz"])


@kernel
def _delay_to_others_s(queue: Record, work_s: float, terms: Terms) -> float:
    """Work delays the tasks that come before the queue is empty again."""
    return float(terms.others * queue.tasks_per_s * work_s * (terms.ahead_s + queue.backlog_s + work_s / 2))


@kernel
def _with_best_clock(
    task: Record, cpu: Record, kept: float, remote_s: float, terms: Terms
) -> tuple[float, float]:
    """The cost of a task whose offloaded part ends after `remote_s`, without that part's energy; and the clock."""
    cycles, joule_s = kept * task.cycles, terms.user_s_per_j * task.capacitance
    left_s = task.deadline_s - task.waited_s
    if cycles == 0:
        return remote_s + terms.late_s * (remote_s > left_s), task.max_cpu_hz
    # A clock is worth raising until its energy costs as much as the time that it saves, for this task or others.
    crowding = terms.others * cpu.tasks_per_s * (terms.ahead_s + max(cpu.backlog_s, remote_s))
    slowest, fastest = (crowding / (2 * joule_s)) ** (1 / 3), ((1 + crowding) / (2 * joule_s)) ** (1 / 3)
    in_step = cycles / max(remote_s - cpu.backlog_s, 0.0)
    thrifty = min(max(in_step, slowest), fastest)
    least_s, best_hz = math.inf, 0.0
    for wish in (thrifty, max(thrifty, 1.000001 * cycles / max(left_s - cpu.backlog_s, 0.0))):
        hz = wish if wish < task.max_cpu_hz else task.max_cpu_hz
        time_s = max(remote_s, cpu.backlog_s + cycles / hz)
        cost_s = time_s + terms.late_s * (time_s > left_s) + joule_s * hz**2 * cycles
        cost_s += _delay_to_others_s(cpu, cycles / hz, terms)
        if cost_s < least_s:
            least_s, best_hz = cost_s, hz
    return least_s, best_hz


@entry(
    from_dtype(TASK)[::1],
    *[from_dtype(QUEUE)[::1]] * 3,
    *(MATRIX, VECTOR, VECTOR, MATRIX, MATRIX, FLOAT[:, ::1], VECTOR, INTEGER),
)
def _choose_all(
    tasks: Any,
    cpus: Any,
    uplinks: Any,
    servers: Any,
    rate_bps: Floats,
    server_hz: Floats,
    uav_j_per_cycle: Floats,
    relay_s_per_bit: Floats,
    relay_j_per_bit: Floats,
    relay_backlog_s: Floats,
    constants: Floats,
    steps: int,
) -> None:
    """Fill in each task's choice, and add its work to the queues that the next task sees."""
    user_s_per_j, uav_s_per_j, late_s, slot_s = constants
    mean_weight, uploaded_s = 0.0, np.empty(len(uplinks))
    for task in tasks:
        mean_weight += task.weight / len(tasks)
    for i, task in enumerate(tasks):
        terms = Terms(user_s_per_j, late_s, mean_weight / task.weight, slot_s * (1 - (i + 1) / len(tasks)))
        cpu, task.server, task.access, task.offloaded = cpus[task.user], -1, -1, 0.0
        least_s, task.cpu_hz = _with_best_clock(task, cpu, 1.0, 0.0, terms)
        for a, uplink in enumerate(uplinks):
            uploaded_s[a] = uplink.backlog_s + task.bits / rate_bps[i, a]

        for _ in range(CANDIDATES):
            a = int(uploaded_s.argmin())
            if uploaded_s[a] == math.inf:
                break
            uplink, upload_s, uploaded_s[a] = uplinks[a], task.bits / rate_bps[i, a], math.inf
            # The server is chosen as if for the whole task, and then the share.
            s, server_cost_s, energy_s = a, math.inf, 0.0
            for j, server in enumerate(servers):
                work_s = task.cycles / server_hz[j]
                sent_s = (
                    uplink.backlog_s + upload_s + relay_backlog_s[a, j] + task.bits * relay_s_per_bit[a, j]
                )
                uav_s = uav_s_per_j * (task.bits * relay_j_per_bit[a, j] + task.cycles * uav_j_per_cycle[j])
                cost_s = (
                    max(sent_s, server.backlog_s) + work_s + uav_s + _delay_to_others_s(server, work_s, terms)
                )
                if cost_s < server_cost_s:
                    s, server_cost_s, energy_s = j, cost_s, uav_s + user_s_per_j * task.max_power_w * upload_s
            for step in range(1, steps + 1):
                share = step / steps
                work_s, on_air_s = share * task.cycles / server_hz[s], share * upload_s
                relay_s = relay_backlog_s[a, s] + share * task.bits * relay_s_per_bit[a, s]
                remote_s = max(uplink.backlog_s + on_air_s + relay_s, servers[s].backlog_s) + work_s
                cost_s, hz = _with_best_clock(task, cpu, 1 - share, remote_s, terms)
                cost_s += share * energy_s + _delay_to_others_s(uplink, on_air_s, terms)
                cost_s += _delay_to_others_s(servers[s], work_s, terms)
                if cost_s < least_s:
                    least_s, task.server, task.access, task.offloaded, task.cpu_hz = cost_s, s, a, share, hz

        cpu.backlog_s += (1 - task.offloaded) * task.cycles / task.cpu_hz
        if task.offloaded:
            a, s, bits = task.access, task.server, task.offloaded * task.bits
            uplinks[a].backlog_s += bits / rate_bps[i, a]
            relay_backlog_s[a, s] += bits * relay_s_per_bit[a, s]
            servers[s].backlog_s += task.offloaded * task.cycles / server_hz[s]
