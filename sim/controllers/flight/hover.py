"""No flight."""

import numpy as np

from sim.arrays import Floats
from sim.control import FlightController, FlightObservation


class Hover(FlightController):
    """Every UAV stays where it is."""

    def decide(self, seen: FlightObservation) -> Floats:
        return np.zeros_like(seen.position_m)
