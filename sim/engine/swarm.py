"""The swarm tier: tasks are cut into pieces, and each UAV's process fetches those meant for its CPU."""

from collections.abc import Collection, Iterable
from math import nan
from typing import Any

import numpy as np

from sim.arrays import Floats, sealed
from sim.control import SwarmObservation
from sim.control.checks import Shares
from sim.engine.clock import Alarm, Process
from sim.engine.districts import Districts
from sim.engine.fleet import Fleet
from sim.engine.graph import RangeGraph
from sim.engine.ledger import LOG, Account, Ledger, SwarmEntry, Uploads
from sim.engine.server import Piece, Pool, Queue, Server, SharedPool
from sim.physics.swarm import per_bit, route_bits_per_s
from sim.scenario import Scenario

DISCIPLINES: dict[str, tuple[type[Server], type[Server]]] = {
    "none": (Pool, Pool),
    "fifo": (Queue, Queue),
    "shared": (Queue, SharedPool),
}
"""Of a link and of a CPU."""


class Uav:
    """A UAV's computer: its CPU, and the links that it has sent over."""

    def __init__(self, cpu: Server, bits_per_s: float, j_per_bit: float, alarm: Alarm) -> None:
        self.cpu, self.alarm = cpu, alarm
        self.links: dict[int, Server] = {}
        self.inbox: list[int] = []
        """Which of the slot's pieces are meant for it."""
        self._s_per_bit, self._power_w = 1 / bits_per_s, j_per_bit * bits_per_s

    def compute(self, piece: Piece) -> None:
        piece.s_per_bit, piece.power_w = self._s_per_bit, self._power_w
        self.cpu.put(piece)


class SwarmTier:
    def __init__(
        self,
        districts: Districts,
        scenario: Scenario,
        episode: int,
        fleet: Fleet,
        graph: RangeGraph,
        ledger: Ledger,
    ) -> None:
        self._districts, self._clock = districts, districts.first
        self._scenario, self._fleet, self._graph = scenario, fleet, graph
        self._ledger, self._rng = ledger, scenario.rng("tasks", episode)
        self._link_type, cpu_type = DISCIPLINES[scenario.queueing]
        cpus = scenario.uavs.cpu_bits_per_s.tolist(), scenario.uavs.cpu_j_per_bit.tolist()
        self._uavs = [
            Uav(cpu_type(clock, battery, self._finish), bits_per_s, j_per_bit, Alarm(clock))
            for clock, battery, bits_per_s, j_per_bit in zip(
                districts.of_uav, fleet.batteries, *cpus, strict=True
            )
        ]
        self._alarms = [uav.alarm for uav in self._uavs]
        self._receivers = [uav.compute for uav in self._uavs]
        incoming = dict(graph.network.reverse(copy=False).adjacency())
        for index, clock in enumerate(districts.of_uav):
            clock.process(self._fetch(index, incoming[index]))
        self._idle = sealed(np.zeros(len(self._uavs))), sealed(np.zeros((len(self._uavs),) * 2))

    def rewire(self, account: Account, failed_links: Collection[tuple[int, int]]) -> None:
        """Follow the range graph. On a link that leaves it, only the piece under way goes on."""
        self._swarm, joined, left = self._graph.link_uavs(
            self._fleet.position_m, self._fleet.alive, failed_links
        )
        self._reach_bits_per_s = route_bits_per_s(self._swarm).sum(axis=1)
        account.edges += [(*edges, up) for edges, up in ((left, False), (joined, True)) if len(edges[0])]
        for source, target in zip(*(ends.tolist() for ends in left), strict=True):
            if link := self._uavs[source].links.get(target):
                self._lose(link.turn_away(), "out_of_range")
                if not link.pieces:
                    self._uavs[source].links.pop(target).close()

    def observe(self, slot: int, uploads: Uploads | None, cut_cells: dict[int, str]) -> SwarmObservation:
        """Draw the slot's tasks. Bits meant for a UAV that is down, or went down holding them, are doomed."""
        scenario, fleet = self._scenario, self._fleet
        (drawn,) = scenario.tasks.draw(self._rng, np.array([slot % scenario.slots]))
        self._doomed = [(uav, drawn[uav], cause) for uav, cause in fleet.down.items() if drawn[uav]]
        task_bits = drawn * fleet.alive if fleet.down else drawn
        self._created_bits, self._uploads, self._upload_share = drawn, uploads, None
        if uploads:
            self._doomed += [
                (uav, uploads.bits[uav], why) for uav, why in cut_cells.items() if uploads.bits[uav]
            ]
            kept_bits = uploads.bits.copy()
            kept_bits[list(cut_cells)] = 0.0
            task_bits = task_bits + kept_bits
            self._created_bits, self._upload_share = drawn + uploads.bits, per_bit(kept_bits, task_bits, 0.0)
        backlog_bits, link_backlog_bits = self._backlogs() if self._ledger.open_slots else self._idle
        self._seen = SwarmObservation(
            **vars(self._swarm),
            slot=slot,
            slot_s=scenario.slot_s,
            latency_limit_s=scenario.tasks.limit_s,
            task_bits=sealed(task_bits),
            backlog_bits=backlog_bits,
            link_backlog_bits=link_backlog_bits,
            alive=fleet.alive,
            battery_j=fleet.charge_j(),
            position_m=fleet.position_m,
        )
        return self._seen

    def begin(self, account: Account, shares: Shares) -> None:
        """Tell each UAV which pieces are meant for it."""
        source, target, share = shares
        bits = share * self._seen.task_bits[source]
        if np.count_nonzero(bits) < len(bits):
            source, target, bits = source[bits > 0], target[bits > 0], bits[bits > 0]
        sent = len(bits)
        for index, doomed_bits, _ in self._doomed:
            source, target = np.append(source, index), np.append(target, index)
            bits = np.append(bits, doomed_bits)
        s_per_bit = self._swarm.link_s_per_bit[source, target]
        link_w = self._swarm.link_j_per_bit[source, target] / (s_per_bit + (source == target))
        account.unsettled += len(bits)
        account.swarm = SwarmEntry(
            task_bits=self._created_bits,
            backlog_bits=self._seen.backlog_bits,
            reach_bits_per_s=self._reach_bits_per_s,
            uploads=self._uploads,
            upload_share=self._upload_share,
            doomed=len(self._doomed),
            source=source,
            target=target,
            bits=bits,
            link_w=link_w,
            log=[b""] * len(bits),
            losses=[],
        )

        now = self._clock.now
        # For speed, a piece is made only when its district runs, so that it lives and dies in the cache.
        self._to_fetch = account, now, source.tolist(), bits.data, s_per_bit.data, link_w.data
        by_target, start = target[:sent].argsort(kind="stable").tolist(), 0
        counts = np.bincount(target[:sent], minlength=len(self._uavs)).tolist()
        for uav, count in zip(self._uavs, counts, strict=True):
            uav.inbox = by_target[start : start + count]
            start += count
        self._districts.wake(self._alarms)
        for index, (_, doomed_bits, cause) in enumerate(self._doomed, sent):
            self._lose([Piece(account, index, doomed_bits, 0.0, 0.0, (now, now, 0.0))], cause)

    def stop_uav(self, index: int, cause: str) -> None:
        """Lose the work that is on a UAV, and on its way to it."""
        in_range: Any = self._graph.network.succ[index]  # a district that lags has yet to open its links
        for target in (index, *self._uavs[index].links, *in_range):
            self._districts.catch_up(target)
        incoming = [uav.links[index] for uav in self._uavs if index in uav.links]
        for server in (self._uavs[index].cpu, *self._uavs[index].links.values(), *incoming):
            self._lose(server.abort(), cause)

    def stop_link(self, node: int, peer: int) -> None:
        for source, target in ((node, peer), (peer, node)):
            self._districts.catch_up(target)
            if link := self._uavs[source].links.get(target):
                self._lose(link.abort(), "link_failed")

    def _fetch(self, index: int, edges: Any) -> Process:
        """A UAV's process. `edges` lead to it in the range graph, and each holds its link once it is used."""
        uav = self._uavs[index]
        while True:
            yield uav.alarm
            uav.alarm.callbacks = []
            account, now, sources, bits, s_per_bit, link_w = self._to_fetch
            for at in uav.inbox:
                source, piece = sources[at], Piece(account, at, bits[at], s_per_bit[at], link_w[at])
                if source == index:
                    piece.log = (now, now, 0.0)
                    uav.compute(piece)
                else:
                    (edges[source].get("link") or self._open_link(source, index, edges[source])).put(piece)

    def _open_link(self, source: int, target: int, edge: dict[str, Server]) -> Server:
        links, battery = self._uavs[source].links, self._fleet.batteries[source]
        clock = self._districts.of_uav[target]
        link = links.get(target) or self._link_type(clock, battery, self._receivers[target])
        edge["link"] = links[target] = link
        return link

    def _backlogs(self) -> tuple[Floats, Floats]:
        backlog = [uav.cpu.remaining_bits() for uav in self._uavs]
        on_links = None
        for source, uav in enumerate(self._uavs):
            for target, link in uav.links.items():
                if link.bits:
                    on_links = np.zeros(self._idle[1].shape) if on_links is None else on_links
                    on_links[source, target] = link.remaining_bits()
                    backlog[target] += link.bits
        return sealed(np.array(backlog)), self._idle[1] if on_links is None else sealed(on_links)

    def _finish(self, piece: Piece) -> None:
        account = piece.account
        account.swarm.log[piece.index] = LOG.pack(*piece.log)  # type: ignore[union-attr]
        self._ledger.settle(account)

    def _lose(self, pieces: Iterable[Piece], cause: str) -> None:
        for piece in pieces:
            assert piece.account.swarm
            piece.account.swarm.losses.append((piece.index, cause, self._clock.now))
            piece.log = (*piece.log, nan, nan, 0.0)[:6]
            self._finish(piece)
