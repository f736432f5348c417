"""The discrete choices that each user's task has: its route, and whether it keeps its deadline.

Once every task has one option, what is left of the problem is smooth, and prices solve it exactly.
"""

import numpy as np
from numpy.typing import NDArray

from sim.arrays import Floats, Ints
from sim.physics.users import LOCAL, Allocation, Offloading, task_costs

Records = NDArray[np.void]

OPTION = np.dtype(
    [
        ("task", np.int64),
        ("access", np.int64),
        ("server", np.int64),
        ("gives_up", np.bool_),  # the task is left to be dropped, and costs `fixed_s` alone
        ("spares_cpu", np.bool_),  # the user computes only what the route cannot do by the deadline
        ("weight", float),
        ("fixed_s", float),  # what no value can change: the wait so far, and the penalty if it is late
        ("limit_s", float),  # the time that is left until the deadline; infinite if it may be late
        # The user's CPU. A speed is in tasks per second, and the whole task at speed z costs A·z² in energy.
        ("local_cost", float),  # A
        ("max_speed", float),
        # The uplink. At n = ln(1 + SNR) the whole task is sent in nat_s / n, at a power that costs
        # radio_cost · (eⁿ − 1) each second.
        ("nat_s", float),
        ("radio_cost", float),
        ("max_nats", float),
        # The rest of the route, for the whole task.
        ("relay_s", float),
        ("server_s", float),
        ("uav_cost_s", float),
        # Pinned values. NaN leaves one open.
        ("offloaded", float),
        ("speed", float),
        ("nats", float),
        ("airtime_share", float),
        ("cpu_share", float),
    ],
    align=True,
)

NEGLIGIBLE = 1e-12
"""A share of a clock, a power or a node that stands for none at all, where 0 would never end."""


def every_option(slot: Offloading) -> Records:
    """All that the tasks can do, in the order of the tasks."""
    count, in_reach = len(slot.bits), slot.gain > 0
    heard, access = in_reach.nonzero()
    route, server = np.isfinite(slot.relay_s_per_bit)[access].nonzero()
    # A divisible task's routes include offloading nothing.
    alone = np.flatnonzero(~in_reach.any(1)) if slot.divisible else np.arange(count)
    task, nowhere = np.r_[alone, heard[route]], np.full(len(alone), LOCAL)
    access, server = np.r_[nowhere, access[route]], np.r_[nowhere, server]
    offloaded = np.where(server == LOCAL, 0.0, np.nan if slot.divisible else 1.0)
    open_values = np.full((4, len(task)), np.nan)
    routes = _routes(slot, task, Allocation(server, access, offloaded, *open_values))
    return _with_deadlines(slot, routes, nothing_pinned(count))


def options_within(slot: Offloading, pinned: Allocation) -> Records:
    """What the tasks can do on given routes. A value of NaN in `pinned` is open."""
    routes = _routes(slot, np.arange(len(slot.bits)), pinned)
    # At a pinned clock, the user's CPU may be so wasteful that it is better used little or not at all.
    wasteful = np.isnan(pinned.offloaded) & ~np.isnan(pinned.cpu_hz)
    whole, sparing = routes[wasteful], routes[wasteful]
    whole["offloaded"], sparing["spares_cpu"] = 1.0, True
    options = _with_deadlines(slot, np.concatenate([routes, whole, sparing], dtype=OPTION), pinned)
    useful: Records = options[~options["spares_cpu"] | np.isfinite(options["limit_s"])]
    return useful


def nothing_pinned(count: int) -> Allocation:
    """Local tasks whose values are all open."""
    nowhere = np.full(count, LOCAL)
    return Allocation(nowhere, nowhere, np.zeros(count), *np.full((4, count), np.nan))


def given_up(slot: Offloading, pinned: Allocation) -> Allocation:
    """The open values with which tasks that will be dropped spend the least."""
    hz, power_w = NEGLIGIBLE * slot.max_cpu_hz, NEGLIGIBLE * slot.max_power_w
    least: tuple[Floats | float, ...] = 1.0, hz, power_w, NEGLIGIBLE, NEGLIGIBLE
    values = [np.where(np.isnan(given), value, given) for given, value in zip(pinned[2:], least, strict=True)]
    return Allocation(pinned.server, pinned.access, *values)


def first_of_each_task(options: Records) -> Ints:
    """(m + 1) Where each task's options start, and where the last one's end."""
    return np.searchsorted(options["task"], np.arange(options["task"][-1] + 2))


def _routes(slot: Offloading, task: Ints, pinned: Allocation) -> Records:
    """An option without a deadline for each entry of `task` and `pinned`."""
    server, access = pinned.server, pinned.access
    bits, cycles = slot.bits[task], slot.cycles[task]
    snr_per_w = np.where(access == LOCAL, 1.0, slot.gain[task, access] / slot.noise_w)
    uav_j = bits * slot.relay_j_per_bit[access, server] + cycles * slot.uav_j_per_cycle[server]
    fields: dict[str, Floats | Ints | float] = {
        "task": task,
        "access": access,
        "server": server,
        "weight": slot.weight[task],
        "fixed_s": slot.waited_s[task],
        "limit_s": np.inf,
        "local_cost": slot.user_s_per_j * slot.capacitance[task] * cycles**3,
        "max_speed": slot.max_cpu_hz[task] / cycles,
        "nat_s": bits * np.log(2) / slot.bandwidth_hz,
        "radio_cost": slot.user_s_per_j / snr_per_w,
        "max_nats": np.log1p(slot.max_power_w[task] * snr_per_w),
        "relay_s": bits * slot.relay_s_per_bit[access, server],
        "server_s": cycles / slot.server_hz[server],
        "uav_cost_s": slot.uav_s_per_j * uav_j,
        "offloaded": pinned.offloaded,
        "speed": pinned.cpu_hz / cycles,
        "nats": np.log1p(pinned.power_w * snr_per_w),
        "airtime_share": pinned.airtime_share,
        "cpu_share": pinned.cpu_share,
    }
    options = np.zeros(len(task), OPTION)
    for name, values in fields.items():
        options[name] = values
    return options


def _with_deadlines(slot: Offloading, routes: Records, pinned: Allocation) -> Records:
    """Each route once within the deadline and once past it. Past it, a task that is dropped needs no route."""
    left_s = (slot.deadline_s - slot.waited_s)[routes["task"]]
    if not (slot.late_s or slot.drop_late):
        left_s[:] = np.inf
    in_time = routes[left_s > 0]
    in_time["limit_s"] = left_s[left_s > 0]
    late = routes[np.isfinite(left_s)]
    late["fixed_s"] += slot.late_s
    if slot.drop_late:
        task, first = np.unique(late["task"], return_index=True)
        late = late[first]
        late["gives_up"] = True
        late["fixed_s"] = (task_costs(slot, given_up(slot, pinned)).cost_s / slot.weight)[task]
    options = np.concatenate([in_time, late], dtype=OPTION)
    return options[np.argsort(options["task"], kind="stable")]
