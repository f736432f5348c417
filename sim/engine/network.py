"""The UAVs' CPUs and the links between them. Every tier that has work for a UAV sends it through here."""

from collections.abc import Collection, Hashable
from typing import Any

import networkx as nx
import numpy as np

from sim.arrays import Floats, Ints, sealed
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

DISCIPLINES: dict[str, tuple[type[Server], type[Server]]] = {
    "none": (InfiniteServer, InfiniteServer),
    "fifo": (FifoServer, FifoServer),
    "shared": (FifoServer, SharedServer),
}
"""Of a link and of a CPU."""
LEAST_GAIN = 1e-30
"""A link with less is blocked."""


class Network:
    """A link's process starts with its first piece, and ends when the link leaves the range graph."""

    swarm: Swarm
    """The CPUs and links as arrays, where the scenario has links. Each change to the links makes a new one."""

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
        self._links: list[dict[int, Server]] = [{} for _ in self.cpus]
        """By sender and receiver."""
        self._edges: dict[Hashable, Any] = dict(graph.adjacency())
        self._linked = np.zeros((uavs.count, uavs.count), bool)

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
            links[target] = self._link_type(self._clock, self._fleet.batteries[source])
        s_per_bit = self.swarm.link_s_per_bit.item(source, target)
        return Hop(links[target], s_per_bit, self.swarm.link_j_per_bit.item(source, target) / s_per_bit)

    def rewire(self, slot: int, failed: Collection[tuple[int, int]]) -> list[LinkChange]:
        """Follow the UAVs. On a link that leaves the range graph, only the piece under way goes on."""
        scenario, fleet = self._scenario, self._fleet
        if not scenario.links or not self._channel:
            return []
        linked = linked_pairs(fleet.position_m, scenario.links.range_m, fleet.alive, failed)
        if (count := np.count_nonzero(linked)) > limits.LINKS:
            raise InputError(
                f"{scenario.name}: links.range_m gives {count:,} directed links, but the limit is "
                f"{limits.LINKS:,}. Shorten the range, or spread the UAVs."
            )
        senders, receivers = entries(linked)
        geometry = Geometry(fleet.position_m[senders], fleet.position_m[receivers], senders, receivers)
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
        rate_bps, power_w = self._rates_and_powers(gain[heard], pairs[1])
        s_per_bit[pairs], j_per_bit[pairs] = 1 / rate_bps, power_w / rate_bps
        uavs, in_range = scenario.uavs, sealed(linked | np.eye(len(linked), dtype=bool))
        self.swarm = Swarm(
            uavs.cpu_bits_per_s, uavs.cpu_j_per_bit, in_range, sealed(s_per_bit), sealed(j_per_bit)
        )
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
        for source, links in enumerate(self._links):
            for target, link in links.items():
                if link.bits:
                    on_links[source, target] = link.remaining_bits()
                    at_cpus[target] += link.bits
        return np.array(at_cpus), on_links

    def _rates_and_powers(self, gain: Floats, target: Ints) -> tuple[Floats, Floats]:
        links = self._scenario.links
        assert links
        channel = gain, links.bandwidth_hz[target], links.noise_w_per_hz[target]
        if links.rate_bps is not None:
            return links.rate_bps[target], radio.link_power_w(links.rate_bps[target], *channel)
        assert links.power_w is not None
        return radio.link_rate_bps(links.power_w[target], *channel), links.power_w[target]
