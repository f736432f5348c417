"""Random flight."""

import numpy as np

from sim.arrays import Floats
from sim.control import FlightController, FlightObservation


class Random(FlightController):
    """In each slot, every UAV draws a direction in which it is free to move, and a speed up to its limit."""

    def decide(self, seen: FlightObservation) -> Floats:
        direction = self.rng.standard_normal(seen.position_m.shape) * (seen.high_m > seen.low_m)
        length = np.maximum(np.linalg.norm(direction, axis=1), 1e-12)
        velocity: Floats = direction * (self.rng.uniform(0, seen.max_speed_m_per_s) / length)[:, None]
        return velocity
