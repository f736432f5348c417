"""Group mobility: people who keep together as they move."""

import numpy as np

from sim.arrays import Floats, Ints
from sim.physics.mobility import MobilityModel, Walk


class Groups(MobilityModel):
    """Each group's centre starts anywhere in the area and walks. Each member keeps a Gaussian offset from it."""

    def __init__(self, group: Ints, spread_m: float, centres: Walk) -> None:
        self.group, self.spread_m, self.centres = group, spread_m, centres
        self._corners_m = np.append(centres.area_m, [[0.0, 0.0]], axis=0).T

    def position_m(self, start_m: Floats, time_s: float, rng: np.random.Generator) -> Floats:
        low_m, high_m = self._corners_m
        if not hasattr(self, "_offset_m"):
            # The offsets have a stream of their own, so that more members leave the centres' paths as they are.
            self._offset_m = rng.spawn(1)[0].normal(0, self.spread_m, (len(self.group), 3))
            self._start_m = rng.uniform(low_m, high_m, (len(self.centres.speed_m_per_s), 3))
        centre_m = self.centres.position_m(self._start_m, time_s, rng)
        position: Floats = np.minimum(np.maximum(centre_m[self.group] + self._offset_m, low_m), high_m)
        return position
