"""From the accounts of closed slots to the columns of the result tables, a block of slots at a time."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from sim.arrays import Columns, Floats
from sim.control import Outcome
from sim.engine.ledger import Account, CellEntry, FleetEntry, SwarmEntry
from sim.errors import RunError
from sim.physics import swarm as physics
from sim.scenario import Scenario

Tables = dict[str, Columns]
EVENT_TYPES = {"time_s": float, "kind": object, "node": int, "peer": int}


def outcomes(closed: Sequence[Account], scenario: Scenario) -> list[Outcome]:
    """What became of these slots' tasks. The slots may come from several worlds of one scenario."""
    if not closed or not scenario.links:
        return []
    slots = _swarm(closed, scenario)["slots"] | {"slot": np.array([account.slot for account in closed])}
    return list(map(Outcome, *(slots[name].tolist() for name in Outcome._fields)))


def tables(closed: Sequence[Account], scenario: Scenario) -> Tables:
    """Every table's rows for these slots, by the table's name. docs/results.md describes the columns."""
    slot, uavs = np.array([account.slot for account in closed]), scenario.uavs.count
    found: Tables = {"slots": {"slot": slot}, "uavs": _index(slot, "uav", uavs)}
    parts = [_history(closed)]
    if scenario.devices:
        parts.append(_cells(closed, scenario))
    if scenario.links:
        parts.append(_swarm(closed, scenario))
    if scenario.changing:
        parts.append(_fleet(closed))
    for part in parts:
        for name, columns in part.items():
            found.setdefault(name, {}).update(columns)

    slots = found["slots"]
    remote_bits = slots["task_bits"] - slots["lost_bits"] if scenario.links else slots["uploaded_bits"]
    slots["completed_bits"] = np.maximum(remote_bits, 0.0) + slots.get("local_bits", 0.0)
    for name in closed[0].notes:
        if name in slots:
            raise RunError(f"a controller's notes() gave {name}, which is a column already. Rename it.")
        slots[name] = np.array([account.notes.get(name, np.nan) for account in closed])
    if "energy_bound_j" in slots:
        slots["energy_bound_j"][~slots["feasible"]] = np.nan
    return found


def _swarm(closed: Sequence[Account], scenario: Scenario) -> Tables:
    entries = [account.swarm for account in closed if account.swarm]
    by_field = dict(zip(SwarmEntry._fields, zip(*entries, strict=True), strict=True))
    source, target, bits, link_w = (
        np.concatenate(by_field[name]) for name in ("source", "target", "bits", "link_w")
    )
    log = np.frombuffer(b"".join(map(b"".join, by_field["log"]))).reshape(-1, 6)
    sent_s, arrived_s, link_busy_s, started_s, finished_s, cpu_busy_s = log.T
    task_bits, sizes = np.array(by_field["task_bits"]), [len(entry.bits) for entry in entries]
    row = np.repeat(np.arange(len(entries)), sizes)
    slot = np.array([account.slot for account in closed])[row]
    created_s = slot * scenario.slot_s

    outcome, lost_s = np.empty(len(bits), object), np.full(len(bits), np.nan)
    outcome.fill("done")
    split_bits = bits.copy()
    for first, entry in zip(np.cumsum([0, *sizes]).tolist(), entries, strict=False):
        for index, cause, time_s in entry.losses:
            outcome[first + index], lost_s[first + index] = cause, time_s
            split_bits[first + index] *= index < len(entry.bits) - entry.doomed
    done_bits = bits * np.isnan(lost_s)

    def per_slot(values: Floats) -> Floats:
        return np.bincount(row, values, len(entries)).astype(float)

    def per_uav(uav: Any, values: Floats) -> Floats:
        return (
            np.bincount(row * scenario.uavs.count + uav, values, task_bits.size)
            .astype(float)
            .reshape(task_bits.shape)
        )

    # Waits come from the clock and service from the servers, because late in a long run the clock is too
    # coarse for a limit that is met exactly.
    computing_s = finished_s - started_s if scenario.queueing == "shared" else cpu_busy_s
    latency_s = (sent_s - created_s) + link_busy_s + (started_s - arrived_s) + computing_s
    latency_s[done_bits == 0] = 0.0
    cpu_w = scenario.uavs.cpu_j_per_bit * scenario.uavs.cpu_bits_per_s
    load_bits, link_j = per_uav(target, split_bits), per_uav(source, link_w * link_busy_s)
    compute_j = per_uav(target, cpu_busy_s) * cpu_w
    lost_bits, limit_s = per_slot(bits - done_bits), scenario.tasks.limit_s
    mean_latency_s = physics.per_bit(per_slot(done_bits * latency_s), per_slot(done_bits), np.nan)
    split_share = physics.per_bit(per_slot(split_bits), per_slot(bits), 0.0)  # eq. 13 divides by all bits
    least_s = physics.least_latency_s(task_bits, np.array(by_field["reach_bits_per_s"]))
    slots: Columns = {
        "task_bits": task_bits.sum(axis=1),
        "lost_bits": lost_bits,
        "energy_weighted_j": physics.weighted_energy_j(load_bits, compute_j + link_j) * split_share,
        "energy_total_j": (compute_j + link_j).sum(axis=1),
        "latency_s": mean_latency_s,
        "violated": physics.is_late(mean_latency_s, limit_s) | (lost_bits > 0),
        "feasible": ~(physics.is_late(least_s, limit_s) | np.array(by_field["doomed"], bool)),
    }
    if scenario.devices:  # a task mixes uploaded bits evenly with the UAV's own
        upload_bits, wait_s = np.array(by_field["uploads"]).swapaxes(0, 1)
        uploaded = done_bits * np.array(by_field["upload_share"])[row, source]
        slots["upload_task_bits"], slots["upload_done_bits"] = upload_bits.sum(axis=1), per_slot(uploaded)
        delay = per_slot(uploaded * (wait_s[row, source] + latency_s))
        slots["upload_latency_s"] = physics.per_bit(delay, slots["upload_done_bits"], np.nan)

    uavs = {"task_bits": task_bits, "load_bits": load_bits, "compute_j": compute_j, "link_j": link_j}
    uavs["backlog_bits"] = np.array(by_field["backlog_bits"])
    pieces: Columns = {"slot": slot, "source": source, "target": target, "bits": bits, "created_s": created_s}
    pieces |= {"sent_s": sent_s, "arrived_s": arrived_s, "started_s": started_s, "finished_s": finished_s}
    pieces |= {"outcome": outcome, "lost_s": lost_s}
    return {"slots": slots, "uavs": _flat(uavs), "pieces": pieces}


def _cells(closed: Sequence[Account], scenario: Scenario) -> Tables:
    devices = _stacked([account.cells for account in closed], CellEntry._fields)
    wpt_share, uncovered = devices.pop("wpt_share"), devices.pop("uncovered")
    wpt_j = wpt_share * scenario.uavs.wpt_power_w * scenario.slot_s
    slots = {
        "rate_bps": (devices["weight"] * devices["bits"]).sum(axis=1) / scenario.slot_s,
        "local_bits": (devices["bits"] - devices["uploaded_bits"]).sum(axis=1),
        "uploaded_bits": devices["uploaded_bits"].sum(axis=1),
        "uncovered_devices": uncovered,
        "energy_wpt_j": wpt_j.sum(axis=1),
    }
    index = _index(np.array([account.slot for account in closed]), "device", devices["bits"].shape[1])
    return {
        "slots": slots,
        "uavs": _flat({"wpt_share": wpt_share, "wpt_j": wpt_j}),
        "devices": index | _flat(devices),
    }


def _fleet(closed: Sequence[Account]) -> Tables:
    uavs = _stacked([account.fleet for account in closed], FleetEntry._fields)
    uavs["battery_j"][np.isinf(uavs["battery_j"])] = np.nan
    return {"slots": {"energy_flight_j": uavs["flight_j"].sum(axis=1)}, "uavs": _flat(uavs)}


def _history(closed: Sequence[Account]) -> Tables:
    """Moves, changes to the range graph and events. A table without rows is left out."""
    rows: dict[tuple[str, ...], list[Any]] = {
        ("positions", "slot", "kind", "node", "x_m", "y_m", "z_m"): [
            (account.slot, np.array(kind, object), nodes, *points.T)
            for account in closed
            for kind, nodes, points in account.moves
        ],
        ("edges", "slot", "source", "target", "up"): [
            (account.slot, *edges) for account in closed for edges in account.edges
        ],
    }
    found = {}
    for (table, *names), groups in rows.items():
        if groups:
            columns = zip(*(np.broadcast_arrays(*group) for group in groups), strict=True)
            found[table] = dict(zip(names, map(np.concatenate, columns), strict=True))
    if events := [event for account in closed for event in account.events]:
        records = np.array(events, list(EVENT_TYPES.items()))
        found["events"] = {name: records[name].copy() for name in EVENT_TYPES}
    return found


def _stacked(entries: Sequence[Any], names: Sequence[str]) -> Columns:
    """Each field of the entries, with a row per slot."""
    return dict(zip(names, map(np.array, zip(*entries, strict=True)), strict=True))


def _index(slot: Any, name: str, count: int) -> Columns:
    return {"slot": np.repeat(slot, count), name: np.tile(np.arange(count), len(slot))}


def _flat(columns: Columns) -> Columns:
    return {name: values.ravel() for name, values in columns.items()}
