"""The range graph: who can reach whom in this slot, and at what cost."""

from collections.abc import Collection

import networkx as nx
import numpy as np

from sim.arrays import Bools, Floats, Ints, sealed
from sim.errors import InputError
from sim.physics import radio
from sim.physics.swarm import Swarm
from sim.scenario import Scenario, limits

Edges = tuple[Ints, Ints]
FEW_PAIRS = 200_000
"""Up to here, trying every pair costs less than importing a tree would."""


def within_range(position_m: Floats, range_m: float) -> Bools:
    """(n, n) Which nodes are at most `range_m` apart."""
    reach_m2 = range_m**2 * (1 + 1e-12)  # a grid's diagonal, typed as the range, is in range
    return _squared_m2(position_m, position_m) <= reach_m2


class RangeGraph:
    """A networkx graph that is edited only where something changed.

    UAV i is the node i, with an edge for each directed link. Device i is the node ("device", i), with an edge
    to the UAV whose cell it is in.
    """

    def __init__(self, scenario: Scenario) -> None:
        self._scenario = scenario
        uavs, devices = scenario.uavs.count, scenario.devices.count if scenario.devices else 0
        self.network: nx.DiGraph[int | tuple[str, int]] = nx.DiGraph()
        self.network.add_nodes_from([*range(uavs), *(("device", index) for index in range(devices))])
        self._linked = np.zeros((uavs, uavs), bool)
        self._cell_of = np.full(devices, -1)

    def link_uavs(
        self, position_m: Floats, alive: Bools, failed: Collection[tuple[int, int]]
    ) -> tuple[Swarm, Edges, Edges]:
        """The swarm as it now is, the links that joined, and those that left."""
        uavs, links = self._scenario.uavs, self._scenario.links
        assert links
        linked = within_range(position_m, links.range_m) & alive & alive[:, None]
        np.fill_diagonal(linked, False)
        for node, peer in failed:
            linked[node, peer] = linked[peer, node] = False
        source, target = _entries(linked)
        if len(source) > limits.LINKS:
            raise InputError(
                f"{self._scenario.name}: links.range_m gives {len(source):,} directed links, but the limit is "
                f"{limits.LINKS:,}. Shorten the range, or spread the UAVs."
            )
        joined, left = _entries(linked & ~self._linked), _entries(self._linked & ~linked)
        self.network.add_edges_from(zip(*(ends.tolist() for ends in joined), strict=True))
        self.network.remove_edges_from(zip(*(ends.tolist() for ends in left), strict=True))
        self._linked = linked

        distance_m = np.linalg.norm(position_m[source] - position_m[target], axis=1)
        gain = (
            radio.path_gain(distance_m, links.carrier_hz[target])
            if links.gain is None
            else links.gain[target]
        )
        channel = gain, links.bandwidth_hz[target], links.noise_w_per_hz[target]
        if links.rate_bps is not None:
            rate_bps, power_w = links.rate_bps[target], radio.link_power_w(links.rate_bps[target], *channel)
        else:
            assert links.power_w is not None
            rate_bps, power_w = radio.link_rate_bps(links.power_w[target], *channel), links.power_w[target]
        s_per_bit, j_per_bit = np.zeros((2, *linked.shape))
        s_per_bit[source, target], j_per_bit[source, target] = 1 / rate_bps, power_w / rate_bps
        in_range = sealed(linked | np.eye(uavs.count, dtype=bool))
        swarm = Swarm(uavs.cpu_bits_per_s, uavs.cpu_j_per_bit, in_range, sealed(s_per_bit), sealed(j_per_bit))
        return swarm, joined, left

    def form_cells(self, uav_m: Floats, alive: Bools, device_m: Floats, on: Bools) -> tuple[Ints, Floats]:
        """Each device's UAV, which is the nearest live one in range or else −1, and its distance."""
        assert self._scenario.devices
        range_m, live = self._scenario.devices.range_m, np.flatnonzero(alive)
        distance_m, nearest = _nearest(uav_m[live], device_m)
        covered = on & (distance_m <= (np.inf if range_m is None else range_m * (1 + 1e-12)))
        cell_of = np.where(
            covered, np.append(live, -1)[nearest], -1
        )  # with none alive, `nearest` is past the end
        moved = cell_of != self._cell_of
        self.network.remove_edges_from(_memberships(self._cell_of, moved))
        self.network.add_edges_from(_memberships(cell_of, moved))
        self._cell_of = cell_of
        return cell_of, distance_m


def _squared_m2(rows_m: Floats, columns_m: Floats) -> Floats:
    squared = np.zeros((len(rows_m), len(columns_m)))
    for of_rows, of_columns in zip(rows_m.T, columns_m.T, strict=True):
        squared += np.square(of_rows[:, None] - of_columns)
    return squared


def _nearest(uav_m: Floats, device_m: Floats) -> tuple[Floats, Ints]:
    """Each device's distance from its nearest UAV, and that UAV."""
    if 0 < len(uav_m) * len(device_m) <= FEW_PAIRS:
        squared = _squared_m2(device_m, uav_m)
        return np.sqrt(squared.min(axis=1)), squared.argmin(axis=1)
    from scipy.spatial import KDTree

    distance_m, nearest = KDTree(uav_m).query(device_m)
    return np.asarray(distance_m), np.asarray(nearest)


def _entries(matrix: Bools) -> Edges:
    source, target = np.divmod(np.flatnonzero(matrix), len(matrix))
    return source, target


def _memberships(cell_of: Ints, chosen: Bools) -> list[tuple[tuple[str, int], int]]:
    devices = np.flatnonzero(chosen & (cell_of >= 0))
    return [
        (("device", device), uav)
        for device, uav in zip(devices.tolist(), cell_of[devices].tolist(), strict=True)
    ]
