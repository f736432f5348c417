"""What the cells did in a slot, and the bits and joules that follow from it."""

from typing import NamedTuple

import numpy as np

from sim.arrays import Floats, Ints
from sim.physics import cell as physics
from sim.scenario import Scenario


class CellRecord(NamedTuple):
    """A slot's phases as they ran, with a value for each device. Stacked, it has a row for each slot."""

    wpt_share: Floats
    """For each UAV."""
    uncovered: int
    uav: Ints
    gain: Floats
    weight: Floats
    harvest_w: Floats
    local_bps: Floats
    snr: Floats
    offloaded: Floats
    planned_share: Floats
    """The airtime that the decision gave it."""
    harvest_share: Floats
    """The part of the slot in which it harvested."""
    working_s: Floats
    uplink_start_s: Floats
    airtime_share: Floats


def computed_and_uploaded_bits(record: CellRecord, scenario: Scenario) -> tuple[Floats, Floats]:
    """A device that is cut off keeps the pace that its plan gave it, for the time that it had."""
    assert scenario.devices
    slot_s, planned = scenario.slot_s, record.planned_share
    cell = physics.Cell(record.weight, record.local_bps, record.snr, scenario.devices.channel.bps_per_nat)
    uplink_bps = physics.uplink_rate_bps(cell, record.offloaded, record.harvest_share, planned)
    return (
        physics.local_rate_bps(cell, record.offloaded, record.harvest_share) * record.working_s,
        uplink_bps * (record.airtime_share / np.maximum(planned, 1e-300) * slot_s),
    )
