"""The exact optimum of the cell paper's problem."""

from sim.arrays import Floats
from sim.control import CellController, CellObservation
from sim.optimum.modes import best_modes


class Optimal(CellController):
    """Take the best modes that branch and bound finds."""

    def decide(self, seen: CellObservation) -> Floats:
        return best_modes(seen).offloaded
