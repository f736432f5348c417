"""The fastest routes over the range graph, of any number of links."""

import numpy as np

from sim.arrays import Floats, Ints, sealed


class RelayRoutes:
    """Between every two of n nodes. A piece crosses one link after another, so their times add up."""

    def __init__(self, link_s_per_bit: Floats) -> None:
        """`link_s_per_bit` is (n, n), with 0 where there is no link."""
        self.link_s_per_bit, nodes = link_s_per_bit, np.arange(len(link_s_per_bit))
        s_per_bit = np.where(nodes[:, None] == nodes, 0.0, np.inf)
        self._before = np.full((len(nodes), len(nodes)), -1)
        if link_s_per_bit.any():
            from scipy.sparse import csgraph, csr_array  # slow to import

            s_per_bit, self._before = csgraph.dijkstra(csr_array(link_s_per_bit), return_predecessors=True)
        self.s_per_bit = sealed(s_per_bit)
        """(n, n) From row to column; 0 on the diagonal, and infinite without a route."""

        self._by_length: list[tuple[Ints, Ints, Ints]] = []
        """For routes of one link, of two, and so on: the source, the node before the target, and the target."""
        source, target = (self._before >= 0).nonzero()
        before, known = self._before[source, target], nodes[:, None] == nodes
        while len(source):
            ready = known[source, before]
            self._by_length.append((source[ready], before[ready], target[ready]))
            known[source[ready], target[ready]] = True
            source, before, target = source[~ready], before[~ready], target[~ready]

    def nodes(self, source: int, target: int) -> list[int]:
        """Those of one route, with both ends."""
        path = [target]
        while path[-1] != source:
            path.append(self._before.item(source, path[-1]))
        return path[::-1]

    def total(self, of_links: Floats) -> Floats:
        """(n, n) The sum of the links' values along each route; 0 without a route."""
        total = np.zeros(of_links.shape)
        for source, before, target in self._by_length:
            total[source, target] = total[source, before] + of_links[before, target]
        return total
