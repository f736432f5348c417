"""From the cells' records to their columns, a block of slots at a time. docs/results.md describes them."""

from collections.abc import Sequence

import numpy as np

from sim.arrays import Tables
from sim.control.cell import CellOutcome
from sim.engine.cell import CellRecord
from sim.engine.columns import node_table, stacked
from sim.engine.ledger import SlotRecord
from sim.scenario import Scenario


def cell_outcomes(closed: Sequence[SlotRecord], scenario: Scenario) -> list[CellOutcome]:
    def rate_bps(cells: CellRecord) -> np.ndarray:
        weighted_bits = np.bincount(cells.uav + 1, cells.weight * cells.bits, scenario.uavs.count + 1)
        return weighted_bits[1:] / scenario.slot_s

    return [CellOutcome(record.slot, rate_bps(record.tiers["cell"])) for record in closed]


def cell_columns(closed: Sequence[SlotRecord], scenario: Scenario) -> Tables:
    devices = stacked([record.tiers["cell"] for record in closed])
    wpt_share, uncovered = devices.pop("wpt_share"), devices.pop("uncovered")
    wpt_j = wpt_share * scenario.uavs.wpt_power_w * scenario.slot_s
    return {
        "slots": {
            "rate_bps": (devices["weight"] * devices["bits"]).sum(axis=1) / scenario.slot_s,
            "local_bits": (devices["bits"] - devices["uploaded_bits"]).sum(axis=1),
            "uploaded_bits": devices["uploaded_bits"].sum(axis=1),
            "uncovered_devices": uncovered,
            "energy_wpt_j": wpt_j.sum(axis=1),
        },
        "uavs": {"wpt_share": wpt_share.ravel(), "wpt_j": wpt_j.ravel()},
        "devices": node_table(closed, "device", devices["bits"].shape[1], devices),
    }
