"""Local computing: the swarm that does not share."""

import numpy as np

from sim.arrays import Floats
from sim.control import SwarmController, SwarmObservation


class Lc(SwarmController):
    """Keep every task where it is."""

    def decide(self, seen: SwarmObservation) -> Floats:
        return np.eye(len(seen.task_bits))
