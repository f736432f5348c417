"""From the records of closed slots to the columns that every run has. docs/results.md describes them."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from sim.arrays import Columns, Tables
from sim.engine.ledger import SlotRecord
from sim.errors import RunError
from sim.scenario import Scenario

TierColumns = Callable[[Sequence[SlotRecord], Scenario], Tables]
"""Gives a tier's own tables, and its columns of `slots` and `uavs`."""


def tables(closed: Sequence[SlotRecord], scenario: Scenario, tiers: Iterable[TierColumns]) -> Tables:
    """Every table's rows for these slots, by the table's name."""
    slots: Columns = {"slot": np.array([record.slot for record in closed])}
    found: Tables = {"slots": slots, "uavs": node_table(closed, "uav", scenario.uavs.count, {})}
    for part in (_history(closed), *(columns(closed, scenario) for columns in tiers), _fleet(closed)):
        for name, columns in part.items():
            found.setdefault(name, {}).update(columns)
    of_tiers = slots.pop("completed_bits", 0.0)  # what a tier completes without the ledger
    slots["completed_bits"] = np.array([record.completed_bits for record in closed]) + of_tiers
    for name in closed[0].bounds:
        slots.setdefault(name, np.array([record.bounds[name] for record in closed]))
    for name in closed[0].notes:
        if name in slots:
            raise RunError(f"a controller's notes() gave {name}, which is a column already. Rename it.")
        slots[name] = np.array([record.notes[name] for record in closed])
    return found


def stacked(records: Sequence[Any]) -> Columns:
    """Each field of some named tuples, with a row for each of them."""
    return dict(zip(records[0]._fields, map(np.array, zip(*records, strict=True)), strict=True))


def node_table(closed: Sequence[SlotRecord], node: str, count: int, columns: Columns) -> Columns:
    """A row for each slot and node, from columns of the shape (slots, nodes)."""
    slot = np.repeat([record.slot for record in closed], count)
    index = {"slot": slot, node: np.tile(np.arange(count), len(closed))}
    return index | {name: values.ravel() for name, values in columns.items()}


def _fleet(closed: Sequence[SlotRecord]) -> Tables:
    if not closed[0].fleet:
        return {}
    uavs = stacked([record.fleet for record in closed])
    uavs["battery_j"][np.isinf(uavs["battery_j"])] = np.nan
    slots = {
        "energy_flight_j": uavs["flight_j"].sum(axis=1),
        "live_uavs": uavs["alive"].sum(axis=1),
        "uav_down_s": uavs.pop("down_s").sum(axis=1),
    }
    return {"slots": slots, "uavs": {name: values.ravel() for name, values in uavs.items()}}


def _history(closed: Sequence[SlotRecord]) -> Tables:
    """Moves, changes to the range graph and events. A table without rows is left out."""
    found: Tables = {}
    moves = [
        (record.slot, np.array(move.kind, object), move.node, *move.position_m.T)
        for record in closed
        for move in record.moves
    ]
    if moves:
        found["positions"] = _joined(("slot", "kind", "node", "x_m", "y_m", "z_m"), moves)
    if changes := [(record.slot, *change) for record in closed for change in record.link_changes]:
        found["edges"] = _joined(("slot", "source", "target", "up"), changes)
    if events := [event for record in closed for event in record.events]:
        found["events"] = columns = stacked(events)
        columns["time_s"], columns["kind"] = columns["time_s"].astype(float), columns["kind"].astype(object)
    return found


def _joined(names: Sequence[str], groups: Iterable[tuple[Any, ...]]) -> Columns:
    """One table from groups of rows, in each of which a single value stands for a whole column."""
    columns = zip(*(np.broadcast_arrays(*group) for group in groups), strict=True)
    return dict(zip(names, map(np.concatenate, columns), strict=True))
