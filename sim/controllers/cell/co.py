"""CO, the cell paper's baseline without local computing."""

import numpy as np

from sim.arrays import Floats
from sim.control import CellController, CellObservation


class Co(CellController):
    """Every device uploads."""

    def decide(self, seen: CellObservation) -> Floats:
        return np.ones(len(seen.gain))
