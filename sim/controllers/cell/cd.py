"""Coordinate descent over the modes."""

import numpy as np

from sim.arrays import Floats
from sim.control import CellController, CellObservation
from sim.optimum.candidates import best_flips


class Cd(CellController):
    """Start from local computing, and change the mode of the device that gains most until none gains."""

    def decide(self, seen: CellObservation) -> Floats:
        return best_flips(seen, np.zeros(len(seen.gain)))
