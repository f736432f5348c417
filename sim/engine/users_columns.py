"""From the users' records to their columns, a block of slots at a time. docs/users.md describes them."""

from collections.abc import Sequence
from itertools import chain
from operator import attrgetter

import numpy as np

from sim.arrays import Columns, Floats, Tables
from sim.control.users import UsersOutcome
from sim.engine.ledger import SlotRecord
from sim.engine.users import UsersRecord
from sim.physics.swarm import per_bit
from sim.physics.users import LOCAL, Allocation, cost_s, is_past
from sim.scenario import Scenario
from sim.scenario.user_tasks import NewTasks


def users_outcomes(closed: Sequence[SlotRecord], scenario: Scenario) -> list[UsersOutcome]:
    """What became of these slots' tasks. The slots may come from several worlds of one scenario."""
    tasks, ends = _tasks(closed, scenario), np.cumsum([len(record.tiers["users"].task) for record in closed])
    columns = (np.split(tasks[name], ends[:-1]) for name in UsersOutcome._fields[1:])
    return list(map(UsersOutcome, (record.slot for record in closed), *columns))


def users_columns(closed: Sequence[SlotRecord], scenario: Scenario) -> Tables:
    records: list[UsersRecord] = [record.tiers["users"] for record in closed]
    tasks, count = _tasks(closed, scenario), np.array([len(record.task) for record in records])
    row, server_j, uavs = np.arange(len(closed)).repeat(count), tasks.pop("server_j"), scenario.uavs.count

    def total(values: Floats) -> Floats:
        return np.bincount(row, values, len(closed)).astype(float)

    def mean(values: Floats) -> Floats:
        return per_bit(total(values), count, np.nan)

    def per_uav(values: Floats) -> Floats:
        served = (tasks["server"] != LOCAL) & (tasks["server"] < uavs)
        place = row * uavs + tasks["server"]
        return np.bincount(place[served], values[served], len(closed) * uavs).astype(float)

    lost = ~np.isnan(tasks["lost_s"])
    slots: Columns = {
        "tasks": count,
        "tasks_lost": np.bincount(row[lost], minlength=len(closed)),
        "cost_s": mean(tasks["cost_s"]),
        "task_latency_s": mean(tasks["latency_s"]),
        "late_share": mean(tasks["late"]),
        "user_energy_j": mean(tasks["user_j"]),
        "energy_serving_j": total(tasks["uav_j"]),
    }
    if scenario.stations.count:
        slots["energy_stations_j"] = total(server_j * (tasks["server"] >= uavs))
    if "cost_bound_s" in closed[0].bounds:
        # The solver knows of no failures, and a task that is lost may cost less than one that is very late.
        shown = np.concatenate([record.shown for record in records])
        struck = total(shown & lost & (tasks["outcome"] != "dropped")) > 0
        bound_s = np.array([record.bounds["cost_bound_s"] for record in closed])
        bound_s = bound_s + total(tasks["cost_s"] * ~shown)
        slots["cost_bound_s"] = np.where(struck, np.nan, per_bit(bound_s, count, np.nan))
    return {
        "slots": slots,
        "uavs": {"served_bits": per_uav(tasks["offloaded"] * tasks["bits"]), "served_j": per_uav(server_j)},
        "tasks": tasks,
    }


def _tasks(closed: Sequence[SlotRecord], scenario: Scenario) -> Columns:
    """The table `tasks`, and each one's `server_j`."""
    users, records = scenario.users, [record.tiers["users"] for record in closed]
    assert users
    tasks = list(chain.from_iterable(record.tasks for record in records))
    new = NewTasks(*map(np.concatenate, zip(*(record.new for record in records), strict=True)))
    allocation = Allocation(
        *map(np.concatenate, zip(*(record.allocation for record in records), strict=True))
    )
    slot = np.repeat([record.slot for record in closed], [len(record.task) for record in records])

    def field(name: str) -> Floats:
        return np.fromiter(map(attrgetter(name), tasks), float, len(tasks))

    outcome = np.fromiter(map(attrgetter("outcome"), tasks), object, len(tasks))
    done, ended_s, waited_s = outcome == "done", field("ended_s"), slot * scenario.slot_s - new.created_s
    # Where nothing waits, the servers' own times count: late in a long run, the clock is too coarse for a
    # deadline that is met exactly.
    latency_s = waited_s + field("busy_s") if scenario.queueing == "none" else ended_s - new.created_s
    lost_after_s = np.where(outcome == "dropped", waited_s, ended_s - new.created_s)
    latency_s = np.where(done, latency_s, np.maximum(lost_after_s, new.deadline_s))
    late = ~done | is_past(latency_s, new.deadline_s)
    user_j, server_j = field("user_j"), field("server_j")
    uav_j = field("relay_j") + server_j * (allocation.server < scenario.uavs.count)
    return {
        "slot": slot,
        "task": np.concatenate([record.task for record in records]),
        **new._asdict(),
        **allocation._asdict(),
        "gain": np.concatenate([record.gain for record in records]),
        "finished_s": np.where(done, ended_s, np.nan),
        "lost_s": np.where(done, np.nan, ended_s),
        "latency_s": latency_s,
        "late": late,
        "user_j": user_j,
        "uav_j": uav_j,
        "server_j": server_j,
        "cost_s": cost_s(users.prices, users.weight[new.user], latency_s, user_j, uav_j, late),
        "outcome": outcome,
    }
