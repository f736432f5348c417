"""The flight tier: a controller sets each UAV's velocity."""

from sim.control.flight import FlightController, checked_velocity
from sim.control.flight_view import FlightView
from sim.engine.flight import FlightProcesses
from sim.engine.flight_batch import FlightBatch
from sim.engine.flight_columns import flight_columns, flight_outcomes
from sim.results.flight import FlightMeter
from sim.tiers.tier import Tier

FLIGHT = Tier(
    name="flight",
    needs="uavs.max_speed_m_per_s",
    is_in=lambda scenario: scenario.flight is not None,
    controller=FlightController,
    default_controller="follow",
    check=checked_velocity,
    processes=FlightProcesses,
    columns=flight_columns,
    outcomes=flight_outcomes,
    meter=FlightMeter,
    view=FlightView,
    work_outlasts_slot=True,
    batch=FlightBatch,
)
