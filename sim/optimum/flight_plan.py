"""Improves a flight with knowledge of the future, one UAV at a time.

A grid is laid around the UAV's present path, and dynamic programming finds the best way through it, given the
others' paths. The first grid covers all the space that the UAV may fly in, and each later one is twice as fine.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from sim.arrays import Bools, Floats, Ints
from sim.optimum.grid_path import cheapest_path, shifts_within
from sim.physics.flight import Flight, Rotor, flight_power_w

COARSE_POINTS = 600
FINE_GRIDS, FINE_REACH = 5, np.array([3, 3, 1])
TOO_CLOSE = 1e9
"""The cost of each slot that a UAV begins too near another. No gain makes up for it."""
ROUNDING = 1e-9


class Prospect(ABC):
    """One future slot on the ground: what it will cost, depending on where the n UAVs are."""

    ground_m: Floats
    """(g, 3)"""

    @abstractmethod
    def estimate(self, fleet_m: Floats, uav: int, points_m: Floats) -> Floats:
        """(k) About the least cost with one UAV at each of k points, and the others where `fleet_m` has them."""

    def least_cost(self, fleet_m: Floats) -> float:
        """The same for one placement, as exactly as it is known."""
        return float(self.estimate(fleet_m, 0, fleet_m[:1])[0])


class Grid(NamedTuple):
    spacing_m: float
    reach: Ints
    """(3) Its points on either side of the path, along each axis."""


class FlightPlanner:
    """A flight is (slots + 1, n, 3): the UAVs' positions at each slot's start, and at the end."""

    def __init__(self, future: Sequence[Prospect], limits: Flight, rotor: Rotor, cost_per_j: float) -> None:
        self.future, self.limits, self.rotor, self.cost_per_j = future, limits, rotor, cost_per_j

    def improved(self, first_m: Floats) -> Floats:
        """A flight within the limits that costs no more than `first_m`, which must be within them too."""
        flight_m, cost = first_m, self._cost(first_m)
        for grids in zip(*map(self._grids, range(first_m.shape[1])), strict=True):
            for uav, grid in enumerate(grids):
                other_m = self.through_grid(flight_m, uav, grid)
                if (other_cost := self._cost(other_m)) < cost:
                    flight_m, cost = other_m, other_cost
        return min(first_m, flight_m, key=lambda one_m: self._cost(one_m, exactly=True))

    def through_grid(self, flight_m: Floats, uav: int, grid: Grid) -> Floats:
        """The same flight, with one UAV moved to the best points of a grid that travels along its path.

        Where the grid is too coarse for one slot's move, a stage lasts several slots.
        """
        limits, slots, path_m = self.limits, len(self.future), flight_m[:, uav]
        step_m = limits.max_speed_m_per_s[uav] * limits.slot_s
        stride = min(int(np.ceil(2 * grid.spacing_m / step_m)), slots)
        stages = np.append(np.arange(0, slots, stride), slots)
        offsets_m = grid.spacing_m * shifts_within(grid.reach)

        costs = [np.where(self._inside(uav, path_m[slot] + offsets_m), 0.0, np.inf) for slot in stages]
        for stage in (0, -1) if limits.return_home else (0,):
            costs[stage][offsets_m.any(axis=-1)] = np.inf
        for slot in range(slots):
            cost = costs[min(round(slot / stride), len(costs) - 1)]
            allowed = np.isfinite(cost)
            cost[allowed] += self._point_costs(slot, flight_m[slot], uav, path_m[slot] + offsets_m[allowed])

        most = np.minimum(grid.reach, np.ceil(2 * step_m * stride / grid.spacing_m)).astype(np.int64)
        shifts_m, moves_m = grid.spacing_m * shifts_within(most), np.diff(path_m, axis=0)
        move_costs = [
            self._move_costs(moves_m[start:end] + shifts_m[..., None, :] / (end - start), step_m).sum(axis=-1)
            for start, end in pairwise(stages)
        ]
        chosen_m = offsets_m[tuple(cheapest_path(costs, move_costs).T)]
        path_m = path_m + np.column_stack([np.interp(range(slots + 1), stages, axis) for axis in chosen_m.T])
        moved_m = flight_m.copy()
        moved_m[:, uav] = np.clip(path_m, limits.low_m[uav], limits.high_m[uav])
        return moved_m

    def _grids(self, uav: int) -> Iterator[Grid]:
        limits = self.limits
        there_and_back_m = 2 * limits.max_speed_m_per_s[uav] * limits.slot_s * len(self.future)
        extent_m = np.minimum(limits.high_m[uav] - limits.low_m[uav], there_and_back_m)
        spacings_m = (extent_m.max() or 1.0) / np.arange(1, COARSE_POINTS)
        spacing_m = spacings_m[(1 + extent_m // spacings_m[:, None]).prod(axis=1) <= COARSE_POINTS].min()
        yield Grid(spacing_m, np.round(extent_m / spacing_m).astype(np.int64))
        for halvings in range(1, FINE_GRIDS + 1):
            yield Grid(spacing_m / 2**halvings, FINE_REACH * (extent_m > 0))

    def _inside(self, uav: int, points_m: Floats) -> Bools:
        low_m, high_m = self.limits.low_m[uav] - ROUNDING, self.limits.high_m[uav] + ROUNDING
        return np.asarray(((points_m >= low_m) & (points_m <= high_m)).all(axis=-1))

    def _point_costs(self, slot: int, fleet_m: Floats, uav: int, points_m: Floats) -> Floats:
        cost = self.future[slot].estimate(fleet_m, uav, points_m)
        if self.limits.min_separation_m:
            pairs_m = np.broadcast_arrays(points_m[:, None], np.delete(fleet_m, uav, axis=0))
            cost = cost + TOO_CLOSE * self.limits.too_close(np.stack(pairs_m, axis=-2)).any(axis=1)
        return cost

    def _move_costs(self, moves_m: Floats, step_m: float = np.inf) -> Floats:
        length_m, slot_s = np.linalg.norm(moves_m, axis=-1), self.limits.slot_s
        energy_j = flight_power_w(length_m / slot_s, self.rotor) * slot_s
        return np.where(length_m <= step_m * (1 + 1e-7), self.cost_per_j * energy_j, np.inf)

    def _cost(self, flight_m: Floats, exactly: bool = False) -> float:
        cost = self._move_costs(np.diff(flight_m, axis=0)).sum()
        for prospect, fleet_m in zip(self.future, flight_m[:-1], strict=True):
            cost += prospect.least_cost(fleet_m) if exactly else prospect.estimate(fleet_m, 0, fleet_m[:1])[0]
        return float(cost + TOO_CLOSE * self.limits.too_close(flight_m[:-1]).sum())
