"""The range graph: who can reach whom in this slot."""

from collections.abc import Collection, Hashable

import networkx as nx
import numpy as np

from sim.arrays import Bools, Floats, Ints

FEW_PAIRS = 200_000
"""Up to here, trying every pair costs less than importing a tree would."""


def range_graph(servers: int) -> "nx.DiGraph[Hashable]":
    """UAVs and then stations are the nodes from 0, with an edge for each directed link. A device is the pair
    ("device", i), with an edge to the UAV that serves it. The graph is edited only where something changed."""
    graph: nx.DiGraph[Hashable] = nx.empty_graph(servers, nx.DiGraph)
    return graph


def within_range(position_m: Floats, range_m: float) -> Bools:
    """(n, n) Which nodes are at most `range_m` apart."""
    reach_m2 = range_m**2 * (1 + 1e-12)  # a grid's diagonal, typed as the range, is in range
    return _squared_m2(position_m, position_m) <= reach_m2


def linked_pairs(
    position_m: Floats, range_m: float, alive: Bools, failed: Collection[tuple[int, int]]
) -> Bools:
    """(n, n) The links that are up."""
    linked = within_range(position_m, range_m) & alive & alive[:, None]
    np.fill_diagonal(linked, False)
    for node, peer in failed:
        linked[node, peer] = linked[peer, node] = False
    return linked


def nearest_uav(ground_m: Floats, uav_m: Floats, alive: Bools, range_m: float | None) -> Ints:
    """For each node on the ground, the nearest live UAV in range, or else −1."""
    live = np.flatnonzero(alive)
    if not len(live):
        return np.full(len(ground_m), -1)
    if len(live) * len(ground_m) <= FEW_PAIRS:
        nearest = _squared_m2(ground_m, uav_m[live]).argmin(axis=1)
    else:
        from scipy.spatial import KDTree

        nearest = np.asarray(KDTree(uav_m[live]).query(ground_m)[1])
    uav: Ints = live[nearest]
    if range_m is not None:
        uav[np.linalg.norm(ground_m - uav_m[uav], axis=1) > range_m * (1 + 1e-12)] = -1
    return uav


def entries(matrix: Bools) -> tuple[Ints, Ints]:
    """The rows and columns that are true, as `nonzero` gives them, in a tenth of its time."""
    source, target = np.divmod(np.flatnonzero(matrix), len(matrix))
    return source, target


def _squared_m2(rows_m: Floats, columns_m: Floats) -> Floats:
    squared = np.zeros((len(rows_m), len(columns_m)))
    for of_rows, of_columns in zip(rows_m.T, columns_m.T, strict=True):
        squared += np.square(of_rows[:, None] - of_columns)
    return squared
