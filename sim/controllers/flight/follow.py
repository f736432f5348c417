"""Flight to the centres of the crowd."""

import numpy as np
from scipy.cluster.vq import kmeans
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from sim.arrays import Floats
from sim.control import FlightController, FlightObservation

FIRST_STARTS = 10
WORTH_A_CHANGE = 0.9
"""Other centres take over once they bring the mean distance down to this share, so that UAVs do not dither."""


class Follow(FlightController):
    """UAVs fly to the k-means centres of the users or devices, matched by least distance, and keep their altitude."""

    def start(self) -> None:
        self._centres_m = np.empty((0, 2))

    def decide(self, seen: FlightObservation) -> Floats:
        ground_m, live = seen.ground_m[seen.weight > 0, :2], np.flatnonzero(seen.alive)
        goal_m = seen.position_m.copy()
        if count := min(len(live), len(ground_m)):
            self._centres_m = self._centres(ground_m, count)
            uav, centre = linear_sum_assignment(cdist(goal_m[live, :2], self._centres_m))
            goal_m[live[uav], :2] = self._centres_m[centre]
        return seen.towards(seen.position_m, goal_m)

    def _centres(self, ground_m: Floats, count: int) -> Floats:
        """The last slot's centres, moved with the crowd, unless a fresh start finds much better ones."""
        if len(self._centres_m) != count:
            return np.asarray(kmeans(ground_m, count, FIRST_STARTS, seed=self.rng)[0])
        kept_m, kept_distance_m = kmeans(ground_m, self._centres_m)
        fresh_m, fresh_distance_m = kmeans(ground_m, count, 1, seed=self.rng)
        return np.asarray(fresh_m if fresh_distance_m < WORTH_A_CHANGE * kept_distance_m else kept_m)
