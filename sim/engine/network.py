"""The UAVs' CPUs and the links between them. Every tier that has work for a UAV sends it through here."""

from collections.abc import Collection, Hashable, Iterator
from typing import Any

import networkx as nx
import numpy as np

from sim.arrays import Bools, Floats, Ints, sealed
from sim.engine.clock import Clock
from sim.engine.fleet import Fleet
from sim.engine.graph import entries, linked_pairs
from sim.engine.ledger import LinkChange
from sim.engine.piece import Hop, Route
from sim.engine.server import FifoServer, InfiniteServer, Server, SharedServer
from sim.errors import InputError
from sim.physics import radio
from sim.physics.channel import Geometry
from sim.physics.swarm import Swarm
from sim.scenario import Scenario, limits
from sim.scenario.user_slots import with_stations

DISCIPLINES: dict[str, tuple[type[Server], type[Server]]] = {
    "none": (InfiniteServer, InfiniteServer),
    "fifo": (FifoServer, FifoServer),
    "shared": (FifoServer, SharedServer),
}
"""Of a link and of a CPU."""
LEAST_GAIN = 1e-30
"""A link with less is blocked."""


class Network:
    """A link's process starts with its first piece, and ends when the link leaves the range graph.

    Its nodes are the UAVs, and then the stations.
    """

    swarm: Swarm
    """The UAVs' CPUs and links as arrays, where the scenario has links. Each change to the links makes a new one."""

    def __init__(
        self,
        clock: Clock,
        scenario: Scenario,
        fleet: Fleet,
        graph: "nx.DiGraph[Hashable]",
        rng: np.random.Generator,
    ) -> None:
        self._clock, self._scenario, self._fleet, self._graph = clock, scenario, fleet, graph
        self._channel, self._rng = scenario.links.channel.for_world() if scenario.links else None, rng
        self._link_type, cpu_type = DISCIPLINES[scenario.queueing]
        uavs = scenario.uavs
        self.cpus = [
            Hop(cpu_type(clock, battery), 1 / bits_per_s, j_per_bit * bits_per_s)
            for battery, bits_per_s, j_per_bit in zip(
                fleet.batteries, uavs.cpu_bits_per_s.tolist(), uavs.cpu_j_per_bit.tolist(), strict=True
            )
        ]
        self._batteries = fleet.batteries + [None] * scenario.stations.count
        self._links: list[dict[int, Server]] = [{} for _ in self._batteries]
        """By sender and receiver."""
        self._edges: dict[Hashable, Any] = dict(graph.adjacency())
        self._linked = np.zeros((len(self._links),) * 2, bool)
        self.s_per_bit = self.j_per_bit = np.zeros(self._linked.shape)
        """(n, n) Of each link, and 0 without one. What a station spends on sending does not count."""

    def alive(self) -> Bools:
        """(n) Stations never fail."""
        stations = self._scenario.stations.count
        return np.append(self._fleet.alive, np.ones(stations, bool)) if stations else self._fleet.alive

    def route(self, source: int, target: int) -> Route:
        """From a UAV to its own CPU, or to a neighbour's. The edge between them keeps it while it holds."""
        if source == target:
            return (self.cpus[target],)
        edge = self._edges[source][target]
        if "route" not in edge:
            edge["route"] = self.link(source, target), self.cpus[target]
        route: Route = edge["route"]
        return route

    def link(self, source: int, target: int) -> Hop:
        """The link between two neighbours, at this slot's rate and power."""
        links = self._links[source]
        if target not in links:
            links[target] = self._link_type(self._clock, self._batteries[source])
        s_per_bit = self.s_per_bit.item(source, target)
        return Hop(links[target], s_per_bit, self.j_per_bit.item(source, target) / s_per_bit)

    def rewire(self, slot: int, failed: Collection[tuple[int, int]]) -> list[LinkChange]:
        """Follow the UAVs. On a link that leaves the range graph, only the piece under way goes on."""
        scenario, fleet = self._scenario, self._fleet
        if not scenario.links or not self._channel:
            return []
        position_m, uavs = with_stations(scenario, fleet.position_m), scenario.uavs
        linked = linked_pairs(position_m, scenario.links.range_m, self.alive(), failed)
        if (count := np.count_nonzero(linked)) > limits.LINKS:
            raise InputError(
                f"{scenario.name}: links.range_m gives {count:,} directed links, but the limit is "
                f"{limits.LINKS:,}. Shorten the range, or spread the UAVs."
            )
        senders, receivers = entries(linked)
        # The keys have a value for each UAV. A station takes those of the link's other end, or else UAV 0's.
        keyed = np.where(receivers < uavs.count, receivers, senders * (senders < uavs.count))
        geometry = Geometry(position_m[senders], position_m[receivers], senders, keyed)
        gain = self._channel.gain(geometry, slot, self._rng)
        linked[senders, receivers] = heard = gain >= LEAST_GAIN
        left = LinkChange(*entries(self._linked & ~linked), up=False)
        joined = LinkChange(*entries(linked & ~self._linked), up=True)
        self._linked = linked
        for source, target in zip(left.source.tolist(), left.target.tolist(), strict=True):
            self._graph.remove_edge(source, target)
            if link := self._links[source].get(target):
                link.turn_away("out_of_range")
                if not link.pieces:
                    self._links[source].pop(target).close()
        self._graph.add_edges_from(zip(joined.source.tolist(), joined.target.tolist(), strict=True))
        for source in range(len(self.cpus)):
            for edge in self._edges[source].values():
                edge.clear()

        s_per_bit, j_per_bit = np.zeros((2, *linked.shape))
        pairs = senders[heard], receivers[heard]
        rate_bps, power_w = self._rates_and_powers(gain[heard], keyed[heard])
        s_per_bit[pairs], j_per_bit[pairs] = 1 / rate_bps, power_w / rate_bps
        j_per_bit[uavs.count :] = 0.0
        self.s_per_bit, self.j_per_bit = s_per_bit, j_per_bit
        in_range = linked | np.eye(len(linked), dtype=bool)
        among_uavs: Iterator[Any] = (
            sealed(matrix[: uavs.count, : uavs.count]) for matrix in (in_range, s_per_bit, j_per_bit)
        )
        self.swarm = Swarm(uavs.cpu_bits_per_s, uavs.cpu_j_per_bit, *among_uavs)
        return [change for change in (left, joined) if len(change.source)]

    def stop_uav(self, uav: int, cause: str) -> None:
        """Lose the work that is on a UAV, and on its way to it."""
        incoming = [links[uav] for links in self._links if uav in links]
        for server in (self.cpus[uav].server, *self._links[uav].values(), *incoming):
            server.abort(cause)

    def stop_link(self, node: int, peer: int) -> None:
        for source, target in ((node, peer), (peer, node)):
            if link := self._links[source].get(target):
                link.abort("link_failed")

    def backlogs(self) -> tuple[Floats, dict[tuple[int, int], float]]:
        """The bits that are at each CPU or on their way to it, and those that each busy link has yet to send."""
        at_cpus, on_links = [cpu.server.remaining_bits() for cpu in self.cpus], {}
        if self._scenario.users and self._scenario.queueing != "none":
            # Users' bits take other numbers of cycles, so their time is counted in the swarm's bits.
            at_cpus = [cpu.server.remaining_s() / cpu.s_per_bit for cpu in self.cpus]
        for source, links in enumerate(self._links[: len(at_cpus)]):
            for target, link in links.items():
                if link.bits and target < len(at_cpus):
                    on_links[source, target] = link.remaining_bits()
                    at_cpus[target] += link.bits
        return np.array(at_cpus), on_links

    def link_backlog_s(self) -> Floats | None:
        """(n, n) What each link has yet to send, or None if all are idle."""
        backlog_s = None
        for source, links in enumerate(self._links):
            for target, link in links.items():
                if link.bits:
                    backlog_s = np.zeros(self._linked.shape) if backlog_s is None else backlog_s
                    backlog_s[source, target] = link.remaining_s()
        return backlog_s

    def _rates_and_powers(self, gain: Floats, target: Ints) -> tuple[Floats, Floats]:
        links = self._scenario.links
        assert links
        channel = gain, links.bandwidth_hz[target], links.noise_w_per_hz[target]
        if links.rate_bps is not None:
            return links.rate_bps[target], radio.link_power_w(links.rate_bps[target], *channel)
        assert links.power_w is not None
        return radio.link_rate_bps(links.power_w[target], *channel), links.power_w[target]
