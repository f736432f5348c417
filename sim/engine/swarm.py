"""The swarm tier in the engine: each slot's tasks are cut into pieces, which go to the network's CPUs."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sim.arrays import Bools, Floats, Ints, sealed
from sim.control.swarm import Shares, SwarmObservation
from sim.engine.piece import Piece
from sim.engine.world import Processes, Uploads, World
from sim.optimum.least_latency import Reach
from sim.physics.swarm import Swarm


class SwarmRecord(NamedTuple):
    """A slot's tasks, a value per UAV, and their pieces, a value per piece."""

    task_bits: Floats
    """All that were created."""
    split_bits: Floats
    """Those that were there to split. The rest were meant for a UAV that was down, and are the last pieces."""
    backlog_bits: Floats
    uploads: Uploads | None
    reach: Reach
    alive: Bools
    source: Ints
    target: Ints
    bits: Floats
    doomed: int
    """How many of the last pieces no split could save."""
    pieces: list[Piece]


class SwarmProcesses(Processes):
    def __init__(self, world: World) -> None:
        super().__init__(world)
        count = self.scenario.uavs.count
        self._rng, self._settle = world.rng("tasks"), world.ledger.settle
        self._no_backlog, self._no_link_backlog = sealed(np.zeros(count)), sealed(np.zeros((count, count)))
        self._arrivals = self.scenario.tasks.arrivals.for_world()
        self._swarm: Swarm | None = None

    def observe(self) -> list[SwarmObservation]:
        """Draw the slot's tasks. Bits meant for a UAV that is down, or went down holding them, are doomed."""
        scenario, world, fleet = self.scenario, self.world, self.world.fleet
        if self._swarm is not world.network.swarm:
            self._swarm, self._reach = world.network.swarm, Reach.of(world.network.swarm)
        slots = np.array([world.slot % scenario.slots])
        (drawn,) = self._arrivals.task_bits(slots, scenario.uavs.count, self._rng)
        self._doomed = [(uav, drawn[uav], cause) for uav, cause in fleet.down.items() if drawn[uav]]
        self._task_bits, self._uploads = drawn, world.uploads
        split_bits = drawn * fleet.alive if fleet.down else drawn
        if uploads := world.uploads:
            self._doomed += [
                (uav, uploads.bits[uav], why) for uav, why in uploads.lost.items() if uploads.bits[uav]
            ]
            self._task_bits, split_bits = drawn + uploads.bits, split_bits + kept_bits(uploads)
        backlog_bits, link_backlog_bits = self._backlogs()
        self._seen = SwarmObservation(
            **vars(self._swarm),
            slot=world.slot,
            slot_s=scenario.slot_s,
            latency_limit_s=scenario.tasks.limit_s,
            task_bits=sealed(split_bits),
            backlog_bits=backlog_bits,
            link_backlog_bits=link_backlog_bits,
            alive=fleet.alive,
            battery_j=fleet.charge_j(),
            position_m=fleet.position_m,
        )
        return [self._seen]

    def act(self, decisions: Sequence[Shares]) -> None:
        ((source, target, share),) = decisions
        world, seen, route, end = self.world, self._seen, self.world.network.route, self._end
        bits = share * seen.task_bits[source]
        if np.count_nonzero(bits) < len(bits):
            source, target, bits = source[bits > 0], target[bits > 0], bits[bits > 0]
        slot, routes = world.slot, map(route, source.tolist(), target.tolist())
        pieces = [Piece(slot, size, hops, end) for size, hops in zip(bits.tolist(), routes, strict=True)]
        world.record.unsettled += len(pieces) + len(self._doomed)
        world.record.rows += len(pieces)
        for piece in pieces:
            piece.route[0].server.put(piece)
        for uav, size, cause in self._doomed:
            source, target, bits = np.append(source, uav), np.append(target, uav), np.append(bits, size)
            pieces.append(Piece(slot, size, route(uav, uav), end))
            pieces[-1].lose(cause, world.clock.now)
        self._record = SwarmRecord(
            task_bits=self._task_bits,
            split_bits=seen.task_bits,
            backlog_bits=seen.backlog_bits,
            uploads=self._uploads,
            reach=self._reach,
            alive=seen.alive,
            source=source,
            target=target,
            bits=bits,
            doomed=len(self._doomed),
            pieces=pieces,
        )

    def end_slot(self) -> SwarmRecord:
        return self._record

    def _end(self, piece: Piece) -> None:
        self._settle(piece.slot, piece.bits if piece.outcome == "done" else 0.0)

    def _backlogs(self) -> tuple[Floats, Floats]:
        if not self.world.ledger.waiting:
            return self._no_backlog, self._no_link_backlog
        at_cpus, busy_links = self.world.network.backlogs()
        if not busy_links:
            return sealed(at_cpus), self._no_link_backlog
        on_links = np.zeros(self._no_link_backlog.shape)
        for link, bits in busy_links.items():
            on_links[link] = bits
        return sealed(at_cpus), sealed(on_links)


def kept_bits(uploads: Uploads) -> Floats:
    """The uploads of the UAVs that stayed up."""
    bits = uploads.bits.copy()
    bits[list(uploads.lost)] = 0.0
    return bits
