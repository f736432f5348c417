"""From the swarm's records to its columns, a block of slots at a time. docs/results.md describes them."""

from collections.abc import Sequence
from itertools import chain, compress, groupby
from struct import Struct

import numpy as np

from sim.arrays import Columns, Floats, Ints, Tables
from sim.control.swarm import Outcome
from sim.engine.ledger import SlotRecord
from sim.engine.piece import Piece
from sim.engine.swarm import SwarmRecord, kept_bits
from sim.optimum.least_latency import latency_bound_s
from sim.physics import swarm as physics
from sim.scenario import Scenario


def swarm_outcomes(closed: Sequence[SlotRecord], scenario: Scenario) -> list[Outcome]:
    """What became of these slots' tasks. The slots may come from several worlds of one scenario."""
    slots = swarm_columns(closed, scenario)["slots"] | {
        "slot": np.array([record.slot for record in closed]),
        "split_bits": np.array([record.tiers["swarm"].split_bits for record in closed]).sum(axis=1),
    }
    return list(map(Outcome, *(slots[name].tolist() for name in Outcome._fields)))


def swarm_columns(closed: Sequence[SlotRecord], scenario: Scenario) -> Tables:
    records: list[SwarmRecord] = [record.tiers["swarm"] for record in closed]
    pieces = list(chain.from_iterable(record.pieces for record in records))
    sizes = np.array([len(record.pieces) for record in records])
    row = np.repeat(np.arange(len(records)), sizes)
    task_bits = np.array([record.task_bits for record in records])

    def joined(name: str) -> Ints:
        return np.concatenate([getattr(record, name) for record in records])

    def per_slot(values: Floats) -> Floats:
        return np.bincount(row, values, len(records)).astype(float)

    def per_uav(uav: Ints, values: Floats) -> Floats:
        totals = np.bincount(row * scenario.uavs.count + uav, values, task_bits.size)
        return totals.astype(float).reshape(task_bits.shape)

    source, target, bits = joined("source"), joined("target"), joined("bits").astype(float)
    slot = np.array([record.slot for record in closed])[row]
    created_s = slot * scenario.slot_s
    sent_s, arrived_s, started_s, finished_s, sending_s, sending_j, computing_s = _measured(pieces)
    sent_s, arrived_s = (np.where(source == target, created_s, time_s) for time_s in (sent_s, arrived_s))
    outcome, lost_s = np.empty(len(bits), object), np.full(len(bits), np.nan)
    outcome.fill("done")
    for at in np.flatnonzero(np.isnan(finished_s)).tolist():
        outcome[at], lost_s[at] = pieces[at].outcome, pieces[at].lost_s
    doomed = np.array([record.doomed for record in records])
    split_bits = bits * (np.arange(len(bits)) < (sizes.cumsum() - doomed)[row])
    done_bits = bits * np.isnan(lost_s)

    # Waits come from the clock and service from the servers, because late in a long run the clock is too
    # coarse for a limit that is met exactly.
    on_cpu_s = finished_s - started_s if scenario.queueing == "shared" else computing_s
    latency_s = (sent_s - created_s) + sending_s + (started_s - arrived_s) + on_cpu_s
    latency_s[done_bits == 0] = 0.0
    mean_latency_s = physics.per_bit(per_slot(done_bits * latency_s), per_slot(done_bits), np.nan)
    lost_bits, late = per_slot(bits - done_bits), physics.is_late(mean_latency_s, scenario.tasks.limit_s)
    hopeless = (doomed > 0) | ~np.array([record.alive for record in records]).any(axis=1)
    violated = late | (lost_bits > 0) | hopeless
    feasible, doubtful = ~hopeless, violated & ~hopeless  # a slot that met the limit needs no proof
    if doubtful.any():
        least_s = least_latencies_s(list(compress(records, doubtful)), scenario, scenario.tasks.limit_s)
        feasible[doubtful] = ~physics.is_late(least_s, scenario.tasks.limit_s)

    cpu_w = scenario.uavs.cpu_j_per_bit * scenario.uavs.cpu_bits_per_s
    load_bits, link_j = per_uav(target, split_bits), per_uav(source, sending_j)
    compute_j = per_uav(target, computing_s) * cpu_w
    split_share = physics.per_bit(per_slot(split_bits), per_slot(bits), 0.0)  # eq. 13 divides by all bits
    slots: Columns = {
        "task_bits": task_bits.sum(axis=1),
        "lost_bits": lost_bits,
        "energy_weighted_j": physics.weighted_energy_j(load_bits, compute_j + link_j) * split_share,
        "energy_total_j": (compute_j + link_j).sum(axis=1),
        "latency_s": mean_latency_s,
        "violated": violated,
        "feasible": feasible,
    }
    if "energy_bound_j" in closed[0].bounds:
        slots["energy_bound_j"] = np.where(feasible, [one.bounds["energy_bound_j"] for one in closed], np.nan)
    if uploads := [record.uploads for record in records if record.uploads]:
        # A task mixes uploaded bits evenly with the UAV's own.
        kept = np.array([kept_bits(one) for one in uploads])
        share = physics.per_bit(kept, np.array([record.split_bits for record in records]), 0.0)
        uploaded = done_bits * share[row, source]
        wait_s = np.array([one.wait_s for one in uploads])[row, source]
        slots["upload_task_bits"] = np.array([one.bits for one in uploads]).sum(axis=1)
        slots["upload_done_bits"] = per_slot(uploaded)
        delay = per_slot(uploaded * (wait_s + latency_s))
        slots["upload_latency_s"] = physics.per_bit(delay, slots["upload_done_bits"], np.nan)

    uavs = {"task_bits": task_bits, "load_bits": load_bits, "compute_j": compute_j, "link_j": link_j}
    uavs["backlog_bits"] = np.array([record.backlog_bits for record in records])
    return {
        "slots": slots,
        "uavs": {name: values.ravel() for name, values in uavs.items()},
        "pieces": {
            "slot": slot,
            "source": source,
            "target": target,
            "bits": bits,
            "created_s": created_s,
            "sent_s": sent_s,
            "arrived_s": arrived_s,
            "started_s": started_s,
            "finished_s": finished_s,
            "outcome": outcome,
            "lost_s": lost_s,
            "energy_j": sending_j + computing_s * cpu_w[target],
        },
    }


def _measured(pieces: Sequence[Piece]) -> Floats:
    """(7, pieces) Their times and joules. `struct` hands them to NumPy in half of the time that a list would take."""
    row = Struct("7d").pack
    rows = [
        row(p.sent_s, p.arrived_s, p.started_s, p.finished_s, p.sending_s, p.sending_j, p.computing_s)
        for p in pieces
    ]
    return np.frombuffer(b"".join(rows)).reshape(-1, 7).T.copy()


def least_latencies_s(
    records: Sequence[SwarmRecord], scenario: Scenario, limit_s: float | None = None
) -> Floats:
    """For slots with tasks, a latency that no split could have beaten. `limit_s` is as for `latency_bound_s`."""
    bounds_s = [np.empty(0)]
    for _, alike in groupby(records, lambda record: id(record.reach)):
        slots = list(alike)
        tasks, speed = np.array([record.task_bits for record in slots]), scenario.uavs.cpu_bits_per_s
        bounds_s.append(latency_bound_s(tasks, slots[0].reach, speed, scenario.queueing, limit_s))
    return np.concatenate(bounds_s)
