"""Random slots of users' tasks, and their optimum by enumeration with SciPy."""

from dataclasses import replace
from functools import cache
from itertools import product

import numpy as np
from scipy.optimize import minimize

from sim.physics.air_to_ground import TERRAINS, al_hourani_gain
from sim.physics.users import Allocation, Offloading


def random_slot(seed, tasks, nodes, side_m=600.0, deadline_s=1.0, relay_mbps=None, **changes):
    """The constants of `hotspots`, at random positions."""
    rng = np.random.default_rng(seed)
    users = np.c_[rng.uniform(0, side_m, (tasks, 2)), np.zeros(tasks)]
    uavs = np.c_[rng.uniform(0, side_m, (nodes, 2)), np.full(nodes, 100.0)]
    bits, each, apart = rng.uniform(0.5e6, 1.5e6, tasks), np.ones(tasks), ~np.eye(nodes, dtype=bool)
    slot = Offloading(
        bits=bits,
        cycles=500 * bits,
        deadline_s=deadline_s * each,
        waited_s=0 * each,
        weight=each,
        max_cpu_hz=1e9 * each,
        capacitance=1e-27 * each,
        max_power_w=0.1 * each,
        gain=al_hourani_gain(uavs - users[:, None], 2e9, TERRAINS["urban"]),
        bandwidth_hz=2e6,
        noise_w=1e-13,
        server_hz=np.full(nodes, 20e9),
        uav_j_per_cycle=np.full(nodes, 2e-9),
        relay_s_per_bit=np.where(apart, 1e-6 / relay_mbps if relay_mbps else np.inf, 0.0),
        relay_j_per_bit=apart * 1e-8,
        user_s_per_j=1.0,
        uav_s_per_j=0.0,
        late_s=1.0,
        divisible=True,
        drop_late=False,
    )
    return replace(slot, **changes)


VALUES = Allocation._fields[2:]


def scipy_cost_s(slot, tasks, access, server, in_time, pinned=()):
    """The least cost of some tasks on given routes, from equations that are written out again here.

    The variables are each task's offloaded share, and the logarithms of its clock, power, two shares and time.
    Tasks that are not `in_time` pay the penalty. It is infinite if SLSQP finds no way to keep the deadlines.
    """
    tasks, access, server, in_time = map(np.array, (tasks, access, server, in_time))
    bits, cycles, sends = slot.bits[tasks], slot.cycles[tasks], server >= 0
    snr = np.where(sends, slot.gain[tasks, access] / slot.noise_w, 1.0)
    units = np.array([slot.max_cpu_hz[tasks], slot.max_power_w[tasks], *np.ones((3, len(tasks)))])
    low, high = np.full((6, len(tasks)), -14.0), np.zeros((6, len(tasks)))
    low[0], high[0] = sends * (not slot.divisible), sends
    low[1] = 0.0
    for row in (2, 3, 4):  # a local task has no use for these
        low[row] *= sends
    left_s = (slot.deadline_s - slot.waited_s)[tasks]
    if (in_time & (left_s <= 0)).any():
        return np.inf
    high[5] = np.log(np.where(in_time, np.minimum(left_s, 1e4), 1e4))
    for name, values in dict(pinned).items():
        row = VALUES.index(name)
        low[row] = high[row] = np.log(values[tasks] / units[row - 1]) if row else values[tasks] * sends
    at_node = [(ends == np.unique(ends[sends])[:, None]) * 1.0 for ends in (access, server)]

    def unpack(x):
        x = x.reshape(6, -1)
        share, (clock, power, airtime, cpu, time) = x[0], np.exp(x[1:]) * units
        if "cpu_hz" not in pinned:  # the slowest clock that is in time
            clock = (1 - share) * cycles / time
        return share, clock, power, airtime, cpu, time, slot.bandwidth_hz * np.log2(1 + power * snr)

    def cost(x):
        share, clock, power, _, _, time, rate = unpack(x)
        user_j = slot.capacitance[tasks] * clock**2 * (1 - share) * cycles + power * share * bits / rate
        uav_j = share * (cycles * slot.uav_j_per_cycle[server] + bits * slot.relay_j_per_bit[access, server])
        rest_s = slot.waited_s[tasks] + slot.late_s * ~in_time
        return slot.weight[tasks] @ (time + slot.user_s_per_j * user_j + slot.uav_s_per_j * uav_j + rest_s)

    def slack(x):
        share, clock, _, airtime, cpu, time, rate = unpack(x)
        whole_s = bits / (airtime * rate) + cycles / (cpu * slot.server_hz[server])
        remote_s = share * np.where(sends, whole_s + bits * slot.relay_s_per_bit[access, server], 0.0)
        local_s = (1 - share) * cycles / (clock if "cpu_hz" in pinned else units[0])
        used = local_s / time, remote_s / time, at_node[0] @ airtime, at_node[1] @ cpu
        return 1 - np.concatenate(used)

    equal = -np.log(len(tasks))
    start = np.clip(np.array([0.7, 0.0, 0.0, equal, equal, 0.0])[:, None], low, high).ravel()
    scale = cost(start)
    found = minimize(
        lambda x: cost(x) / scale,
        start,
        method="SLSQP",
        bounds=np.c_[low.ravel(), high.ravel()],
        constraints={"type": "ineq", "fun": slack},
        options={"ftol": 1e-11, "maxiter": 150},
    )
    return cost(found.x) if slack(found.x).min() > -1e-8 else np.inf


def enumerated_cost_s(slot, deadlines_bind=False):
    """The least cost over every choice of routes and, if `deadlines_bind`, of the tasks that are late."""
    count, nodes = slot.gain.shape
    relays = np.isfinite(slot.relay_s_per_bit).sum() > nodes
    routes = list(zip(*np.isfinite(slot.relay_s_per_bit).nonzero(), strict=True))
    choices = [
        [
            (task, *route, in_time)
            for route in [(-1, -1)] + [route for route in routes if slot.gain[task, route[0]] > 0]
            for in_time in ([True, False] if deadlines_bind else [True])
        ]
        for task in range(count)
    ]
    group_cost_s = cache(lambda group: scipy_cost_s(slot, *zip(*group, strict=True)))

    def total_s(choice):
        groups = {}  # tasks that share no node are solved apart
        for task, access, server, in_time in choice:
            key = -1 - task if server < 0 else 0 if relays else server
            groups.setdefault(key, []).append((task, access, server, in_time))
        return sum(group_cost_s(tuple(group)) for group in groups.values())

    return min(map(total_s, product(*choices)))
