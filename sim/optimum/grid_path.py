"""Cheapest paths over a grid, by dynamic programming.

A move's cost depends on its shift alone. The costs of all shifts are an array with odd sides, whose middle is
staying put. Points and moves that are not allowed cost infinity.
"""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from sim.arrays import Floats, Ints


def shifts_within(most: Ints) -> Ints:
    """(*sides, axes) Every shift of up to `most` points along each axis."""
    return np.moveaxis(np.indices(tuple(2 * most + 1)), 0, -1) - most


def after_move(cost: Floats, move_cost: Floats) -> Floats:
    """The least cost of being at each point one move later."""
    padded = np.pad(cost, [(side // 2, side // 2) for side in move_cost.shape], constant_values=np.inf)
    backwards = np.flip(move_cost)
    allowed = np.isfinite(backwards)
    shifted = sliding_window_view(padded, cost.shape)[allowed]
    shifted += backwards[allowed].reshape(-1, *[1] * cost.ndim)
    least: Floats = shifted.min(axis=0)
    return least


def cheapest_path(point_costs: Sequence[Floats], move_costs: Sequence[Floats]) -> Ints:
    """(stages, axes) The point to be at in each stage. There is one move fewer, and some path must be allowed."""
    so_far = [point_costs[0]]
    for point_cost, move_cost in zip(point_costs[1:], move_costs, strict=True):
        so_far.append(after_move(so_far[-1], move_cost) + point_cost)

    path = [np.array(np.unravel_index(so_far[-1].argmin(), so_far[-1].shape))]
    for cost, move_cost in zip(reversed(so_far[:-1]), reversed(move_costs), strict=True):
        before = path[-1] - shifts_within(np.array(move_cost.shape) // 2)
        on_grid = ((before >= 0) & (before < cost.shape)).all(axis=-1)
        before = before[on_grid]
        path.append(before[(cost[tuple(before.T)] + move_cost[on_grid]).argmin()])
    return np.array(path[::-1])
