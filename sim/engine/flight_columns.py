"""From the flight tier's records to its columns and outcomes. docs/flight.md describes them."""

from collections.abc import Sequence
from typing import Any

from sim.arrays import Tables
from sim.control.flight import FlightOutcome
from sim.engine.cell_columns import cell_outcomes
from sim.engine.columns import stacked
from sim.engine.ledger import SlotRecord
from sim.engine.users_columns import users_outcomes
from sim.scenario import Scenario


def flight_columns(closed: Sequence[SlotRecord], scenario: Scenario) -> Tables:
    flown = stacked([record.tiers["flight"] for record in closed])
    axes = zip("xyz", flown["velocity"].reshape(-1, 3).T, strict=True)
    return {
        "slots": {"too_close": flown["too_close"]},
        "uavs": {f"v{axis}_m_per_s": values for axis, values in axes},
    }


def flight_outcomes(closed: Sequence[SlotRecord], scenario: Scenario) -> list[FlightOutcome]:
    ground = {outcome.slot: outcome for outcome in _ground_outcomes(closed, scenario)}
    return [
        FlightOutcome(
            record.slot, record.fleet.flight_j, record.tiers["flight"].too_close, ground.get(record.slot)
        )
        for record in closed
        if record.fleet
    ]


def _ground_outcomes(closed: Sequence[SlotRecord], scenario: Scenario) -> list[Any]:
    if scenario.users:
        return users_outcomes(closed, scenario)
    return cell_outcomes(closed, scenario) if scenario.devices else []
