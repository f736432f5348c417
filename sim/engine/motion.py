"""Where nodes are at a given time."""

import numpy as np

from sim.arrays import Floats
from sim.scenario import Paths, Walk


class PathMotion:
    """Nodes on timed paths. The paths lie end to end on one axis, so that one interpolation serves all."""

    def __init__(self, paths: Paths) -> None:
        first = np.flatnonzero(np.diff(paths.node, prepend=-1))
        last = np.append(first[1:], len(paths.node)) - 1
        self._loop, self._start_s = paths.loop, paths.time_s[first]
        self._length_s = paths.time_s[last] - self._start_s
        self._offset_s = np.cumsum(self._length_s + 1) - (self._length_s + 1)
        self._axis_s = paths.time_s - self._start_s[paths.node] + self._offset_s[paths.node]
        self._coordinates_m = paths.point_m.T.copy()
        legs_m = np.linalg.norm(np.diff(paths.point_m, axis=0, prepend=paths.point_m[:1]), axis=1)
        self._odometer_m = legs_m.cumsum()
        self._lap_m = self._odometer_m[last] - self._odometer_m[first]

    def position_m(self, time_s: float) -> Floats:
        _, place_s = self._progress(time_s)
        return np.column_stack([np.interp(place_s, self._axis_s, values) for values in self._coordinates_m])

    def travelled_m(self, start_s: float, end_s: float) -> Floats:
        (laps_before, before_s), (laps_after, after_s) = self._progress(start_s), self._progress(end_s)
        before_m, after_m = np.interp([before_s, after_s], self._axis_s, self._odometer_m)
        travelled: Floats = (laps_after - laps_before) * self._lap_m + after_m - before_m
        return travelled

    def _progress(self, time_s: float) -> tuple[Floats, Floats]:
        """Each node's whole laps, and its place on the axis."""
        elapsed_s = time_s - self._start_s
        laps = np.floor(elapsed_s / np.where(self._loop & (self._length_s > 0), self._length_s, np.inf))
        return laps, self._offset_s + np.clip(elapsed_s - laps * self._length_s, 0, self._length_s)


class WalkMotion:
    """Random waypoints. Times must not go back, and a node picks its next waypoint when it is asked."""

    def __init__(self, walk: Walk, home_m: Floats, rng: np.random.Generator) -> None:
        self._walk, self._home_m, self._rng = walk, home_m, rng
        self._from_m, self._to_m = home_m.copy(), home_m.copy()
        self._left_s, self._trip_s = np.full(len(home_m), -np.inf), np.ones(len(home_m))

    def position_m(self, time_s: float) -> Floats:
        ready = np.flatnonzero(time_s >= self._left_s + self._trip_s + self._walk.pause_s)
        self._from_m[ready] = self._to_m[ready]
        self._to_m[ready, :2] = self._waypoints_m(self._home_m[ready, :2])
        distance_m = np.linalg.norm(self._to_m[ready] - self._from_m[ready], axis=1)
        self._left_s[ready] = time_s
        self._trip_s[ready] = np.maximum(distance_m / self._walk.speed_m_per_s[ready], 1e-9)
        progress = np.minimum((time_s - self._left_s) / self._trip_s, 1.0)
        position: Floats = self._from_m + progress[:, None] * (self._to_m - self._from_m)
        return position

    def _waypoints_m(self, home_m: Floats) -> Floats:
        draws = self._rng.random(home_m.shape)
        if self._walk.radius_m is None:
            low, high = self._walk.area_m.T
            inside_box: Floats = low + draws * (high - low)
            return inside_box
        radius_m, bearing = self._walk.radius_m * np.sqrt(draws[:, :1]), 2 * np.pi * draws[:, 1:]
        inside_disc: Floats = home_m + radius_m * np.hstack([np.cos(bearing), np.sin(bearing)])
        return inside_disc
