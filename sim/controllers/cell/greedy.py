"""A baseline that needs no learning and comes very near the optimum."""

from sim.arrays import Floats
from sim.control import CellController, CellObservation
from sim.optimum.candidates import best_prefix


class Greedy(CellController):
    """Sort the devices by weight × gain, and let the best prefix upload."""

    def decide(self, seen: CellObservation) -> Floats:
        return best_prefix(seen, seen.weight * seen.gain)
