"""What a controller is: what it sees, what it returns, the checks on that, and the same as arrays for a learner."""

from sim.control.cell import CellController, CellDecision, CellObservation
from sim.control.controller import Controller, Learner, Options
from sim.control.flight import FlightController, FlightObservation
from sim.control.swarm import Outcome, SwarmController, SwarmObservation
from sim.control.users import UsersController, UsersDecision, UsersObservation, UsersOutcome

__all__ = [
    "CellController",
    "CellDecision",
    "CellObservation",
    "Controller",
    "FlightController",
    "FlightObservation",
    "Learner",
    "Options",
    "Outcome",
    "SwarmController",
    "SwarmObservation",
    "UsersController",
    "UsersDecision",
    "UsersObservation",
    "UsersOutcome",
]
