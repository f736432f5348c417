"""Mobility: where nodes are at a given time."""

from abc import abstractmethod

import numpy as np

from sim.arrays import Floats, sealed
from sim.physics.model import Model


class MobilityModel(Model):
    @abstractmethod
    def position_m(self, start_m: Floats, time_s: float, rng: np.random.Generator) -> Floats:
        """(n, 3) Where the nodes are that the scenario placed at `start_m`. Times begin at 0, and only rise."""


class Paths(MobilityModel):
    """Timed points, between which nodes move in straight lines.

    The paths lie end to end on one axis, so that one interpolation serves all nodes.
    """

    stateless = True

    def __init__(self, rows: Floats, loop: bool) -> None:
        """From rows of time, node, x, y and z, sorted by node and time. Every node has one."""
        node, time_s, point_m = rows[:, 1].astype(np.int64), rows[:, 0], rows[:, 2:]
        first = np.flatnonzero(np.diff(node, prepend=-1))
        last = np.append(first[1:], len(node)) - 1
        self._loop, self._start_s = loop, time_s[first]
        self._length_s = time_s[last] - self._start_s
        self._offset_s = np.cumsum(self._length_s + 1) - (self._length_s + 1)
        self._axis_s = time_s - self._start_s[node] + self._offset_s[node]
        self._coordinates_m = point_m.T.copy()
        self._odometer_m = np.linalg.norm(np.diff(point_m, axis=0, prepend=point_m[:1]), axis=1).cumsum()
        self._lap_m = self._odometer_m[last] - self._odometer_m[first]

    def position_m(self, start_m: Floats, time_s: float, rng: np.random.Generator) -> Floats:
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


class Walk(MobilityModel):
    """Random waypoints, inside a box or within a radius of each node's start.

    A node picks its next waypoint when it is asked where it is.
    """

    def __init__(self, speed_m_per_s: Floats, pause_s: float, area_m: Floats, radius_m: float | None) -> None:
        """`area_m` is [[x low, x high], [y low, y high]]."""
        self.speed_m_per_s, self.pause_s = speed_m_per_s, pause_s
        self.area_m, self.radius_m = area_m, radius_m
        self._left_s, self._trip_s = np.full(len(speed_m_per_s), -np.inf), np.ones(len(speed_m_per_s))

    def position_m(self, start_m: Floats, time_s: float, rng: np.random.Generator) -> Floats:
        if not hasattr(self, "_to_m"):
            self._from_m, self._to_m = start_m.copy(), start_m.copy()
        ready = np.flatnonzero(time_s >= self._left_s + self._trip_s + self.pause_s)
        if len(ready):
            self._from_m[ready] = self._to_m[ready]
            self._to_m[ready, :2] = self._waypoints_m(start_m[ready, :2], rng)
            distance_m = np.linalg.norm(self._to_m[ready] - self._from_m[ready], axis=1)
            self._left_s[ready] = time_s
            self._trip_s[ready] = np.maximum(distance_m / self.speed_m_per_s[ready], 1e-9)
        progress = np.minimum((time_s - self._left_s) / self._trip_s, 1.0)
        position: Floats = self._from_m + progress[:, None] * (self._to_m - self._from_m)
        return position

    def _waypoints_m(self, home_m: Floats, rng: np.random.Generator) -> Floats:
        draws = rng.random(home_m.shape)
        if self.radius_m is None:
            low, high = self.area_m.T
            inside_box: Floats = low + draws * (high - low)
            return inside_box
        radius_m, bearing = self.radius_m * np.sqrt(draws[:, :1]), 2 * np.pi * draws[:, 1:]
        inside_disc: Floats = home_m + radius_m * np.hstack([np.cos(bearing), np.sin(bearing)])
        return inside_disc


class Motion:
    """Nodes that move by a model in one world. The model is asked once for each time, in order."""

    def __init__(self, model: MobilityModel, start_m: Floats, rng: np.random.Generator) -> None:
        self._model, self._start_m, self._rng = model.for_world(), start_m, rng
        self._time_s = -np.inf

    def position_m(self, time_s: float) -> Floats:
        if time_s != self._time_s:
            self._position_m = sealed(self._model.position_m(self._start_m, time_s, self._rng))
            self._time_s = time_s
        return self._position_m

    def travelled_m(self, start_s: float, end_s: float) -> Floats:
        """Along the paths where those are known, and otherwise in a straight line."""
        before_m = self.position_m(start_s)
        straight_m: Floats = np.linalg.norm(self.position_m(end_s) - before_m, axis=1)
        if not isinstance(self._model, Paths):
            return straight_m
        along_m = self._model.travelled_m(start_s, end_s)
        # Without the odometer's rounding, a flight that is replayed as a track takes the very same energy.
        return np.where(along_m > straight_m + 1e-6, along_m, straight_m)
