"""The cell tier: UAVs power devices by radio, and a controller decides which of them upload."""

from collections.abc import Sequence

import numpy as np

from sim.control.cell import CellController, CellDecision, CellObservation, checked_cell
from sim.control.cell_view import CellView
from sim.engine.cell import CellProcesses
from sim.engine.cell_batch import CellBatch
from sim.engine.cell_columns import cell_columns, cell_outcomes
from sim.physics.cell import uplink_rate_bps
from sim.results.cell import CellMeter
from sim.scenario import Scenario
from sim.tiers.tier import Diagnosis, Sample, Tier

_AIRTIMES = np.geomspace(1e-4, 0.95, 24)[:, None]
"""The shares of a slot at which a lone uploader is tried."""


def _bounds(cells: Sequence[CellObservation], scenario: Scenario) -> dict[str, float]:
    from sim.optimum.modes import best_modes  # numba is slow to import

    best = list(map(best_modes, cells))
    return {
        "rate_best_bps": sum((modes.rate_bps for modes in best), 0.0),
        "rate_bound_bps": sum((modes.bound_bps for modes in best), 0.0),
    }


def _diagnose(sample: Sample) -> Diagnosis:
    assert sample.scenario.devices
    count, sizes = sample.scenario.devices.count, [len(seen.device) for seen in sample.observations[0]] or [0]
    share = np.mean([_gains_by_uploading(seen) for cells in sample.observations for seen in cells] or [False])
    cells = (
        f"{count:,} devices, {min(sizes)} to {max(sizes)} to a cell, {count - sum(sizes)} in none; "
        f"a cell gains by uploading in {share:.0%} of slots"
    )
    idle = (
        f"The cells would upload nothing in the first {len(sample.records):,} slots: every device does better to "
        "compute locally, or is in no cell. Wireless power reaches a few metres, so fly lower or nearer, or state a "
        "stronger radio."
    )
    return Diagnosis({"Cells": cells}, [] if share else [idle])


def _gains_by_uploading(cell: CellObservation) -> bool:
    """Uploaders compete for airtime, so if no device gains alone, no set of them does."""
    local_bps = cell.weight * cell.local_bps
    others_bps = (local_bps.sum() - local_bps) * np.cbrt(1 - _AIRTIMES)
    uplink_bps = uplink_rate_bps(cell, np.ones(1), 1 - _AIRTIMES, _AIRTIMES)
    return bool((others_bps + cell.weight * uplink_bps > local_bps.sum()).any())


def _all_local(seen: CellObservation) -> CellDecision:
    return CellDecision(np.zeros(len(seen.gain)), 1.0, np.zeros(len(seen.gain)))


CELL = Tier(
    name="cell",
    needs="[devices]",
    is_in=lambda scenario: scenario.devices is not None,
    controller=CellController,
    default_controller="greedy",
    check=checked_cell,
    processes=CellProcesses,
    columns=cell_columns,
    outcomes=cell_outcomes,
    meter=CellMeter,
    view=CellView,
    bounds=_bounds,
    batch=CellBatch,
    diagnose=_diagnose,
    stand_in=_all_local,
)
