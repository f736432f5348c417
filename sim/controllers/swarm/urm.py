"""URM, the swarm paper's uniform baseline."""

from sim.arrays import Floats
from sim.control import SwarmController, SwarmObservation


class Urm(SwarmController):
    """Give equal shares to oneself and to every UAV in range."""

    def decide(self, seen: SwarmObservation) -> Floats:
        split: Floats = seen.in_range * (1 / seen.in_range.sum(axis=1, keepdims=True))
        return split
