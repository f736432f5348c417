"""LC, the cell paper's baseline without uploads."""

import numpy as np

from sim.arrays import Floats
from sim.control import CellController, CellObservation


class Lc(CellController):
    """Every device computes locally."""

    def decide(self, seen: CellObservation) -> Floats:
        return np.zeros(len(seen.gain))
