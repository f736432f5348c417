"""From the cells' records to their columns, a block of slots at a time. docs/results.md describes them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from sim.arrays import Floats, Tables
from sim.control.cell import CellOutcome
from sim.engine.cell_record import CellRecord, computed_and_uploaded_bits
from sim.engine.columns import node_table, stacked
from sim.engine.ledger import SlotRecord
from sim.scenario import Scenario


def cell_outcomes(closed: Sequence[SlotRecord], scenario: Scenario) -> list[CellOutcome]:
    def rate_bps(cells: CellRecord) -> Floats:
        bits = np.add(*computed_and_uploaded_bits(cells, scenario))
        return np.bincount(cells.uav + 1, cells.weight * bits, scenario.uavs.count + 1)[1:] / scenario.slot_s

    return [CellOutcome(record.slot, rate_bps(record.tiers["cell"])) for record in closed]


def cell_columns(closed: Sequence[SlotRecord], scenario: Scenario) -> Tables:
    fields: dict[str, Any] = stacked([record.tiers["cell"] for record in closed])
    cells, slot_s = CellRecord(**fields), scenario.slot_s
    local, uploaded = computed_and_uploaded_bits(cells, scenario)
    bits, wpt_j = local + uploaded, cells.wpt_share * scenario.uavs.wpt_power_w * slot_s
    local_bits, uploaded_bits = (bits - uploaded).sum(axis=1), uploaded.sum(axis=1)
    devices = {
        "uav": cells.uav,
        "gain": cells.gain,
        "weight": cells.weight,
        "offloaded": cells.offloaded,
        "airtime_share": cells.airtime_share,
        "uplink_start_s": np.where(cells.airtime_share * cells.offloaded > 0, cells.uplink_start_s, np.nan),
        "harvested_j": cells.harvest_w * cells.harvest_share * slot_s,
        "bits": bits,
        "uploaded_bits": uploaded,
    }
    return {
        "slots": {
            "rate_bps": (cells.weight * bits).sum(axis=1) / slot_s,
            "local_bits": local_bits,
            "uploaded_bits": uploaded_bits,
            "uncovered_devices": fields["uncovered"],
            "energy_wpt_j": wpt_j.sum(axis=1),
            # Where there is a swarm, an upload is completed once the swarm has computed it.
            "completed_bits": local_bits if scenario.links else local_bits + uploaded_bits,
        },
        "uavs": {"wpt_share": cells.wpt_share.ravel(), "wpt_j": wpt_j.ravel()},
        "devices": node_table(closed, "device", bits.shape[1], devices),
    }
