"""What a controller is: what it sees, what it returns, and the checks on that."""

from sim.control.controller import CellController, Controller, Learner, Options, SwarmController
from sim.control.messages import CellDecision, CellObservation, Outcome, SwarmObservation

__all__ = [
    "CellController",
    "CellDecision",
    "CellObservation",
    "Controller",
    "Learner",
    "Options",
    "Outcome",
    "SwarmController",
    "SwarmObservation",
]
