"""Partial offloading, which the cell paper leaves as future work."""

from sim.arrays import Floats
from sim.control import CellController, CellObservation
from sim.optimum.relaxed import best_partial_shares


class Partial(CellController):
    """Divide each device's harvest between computing and uploading, for the highest rate."""

    def decide(self, seen: CellObservation) -> Floats:
        return best_partial_shares(seen)
