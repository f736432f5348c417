"""A scenario in motion: it shows a slot, takes the decisions, and lets that slot's time pass."""

import gc
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from math import inf
from typing import Any

import numpy as np

from sim.arrays import Floats
from sim.control import CellObservation, SwarmObservation
from sim.control.checks import checked_cell, checked_split
from sim.engine.cells import CellTier
from sim.engine.districts import Districts
from sim.engine.fleet import Fleet
from sim.engine.graph import RangeGraph
from sim.engine.ledger import Account, Ledger, Uploads
from sim.engine.motion import PathMotion, WalkMotion
from sim.engine.swarm import SwarmTier
from sim.engine.timetable import Timetable
from sim.scenario import Event, Paths, Scenario

Subject = tuple[str, int, int]
"""What an event is about: `uav`, `link` or `device`, then the node and its peer."""


@contextmanager
def _collector_paused() -> Iterator[None]:
    """For speed. A slot's objects die by reference counting, but their number would set off collections that
    walk the whole world: nearly half of the time at 1,000 UAVs."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


class World:
    """Episode 0 is the run that is judged; the others draw from streams of their own.

    A world may go on past `scenario.slots`, and a trace then starts over.
    """

    @_collector_paused()
    def __init__(self, scenario: Scenario, episode: int = 0) -> None:
        self.scenario, self.slot = scenario, 0
        self.swarm_seen: SwarmObservation | None = None
        self.cells_seen: list[CellObservation] = []
        self.account = Account(0)
        """The slot that is shown."""

        self._districts, self._ledger, graph = Districts(scenario.uavs), Ledger(), RangeGraph(scenario)
        self._clock, self.graph = self._districts.first, graph.network
        self._fleet = Fleet(self._clock, scenario, self._battery_empties)
        parts = self._districts, scenario, episode, self._fleet, graph
        self._swarm = SwarmTier(*parts, self._ledger) if scenario.links else None
        self._cells = CellTier(*parts) if scenario.devices else None
        self._device_motion: PathMotion | WalkMotion | None = None
        if scenario.devices and (motion := scenario.devices.motion):
            home_m, rng = scenario.devices.position_m, scenario.rng("motion", episode)
            self._device_motion = (
                PathMotion(motion) if isinstance(motion, Paths) else WalkMotion(motion, home_m, rng)
            )
        self._changing, self._timetable = scenario.changing, Timetable(scenario, episode)
        self._down: dict[Subject, set[str]] = {}
        """What keeps each subject down. It is up again when nothing does."""
        self._placed: dict[str, Floats] = {}
        self._changed = {"uav"}
        self._events = self.account.events

        self._pass_time()
        self._observe(Uploads(*np.zeros((2, scenario.uavs.count))) if self._cells else None)

    @_collector_paused()
    def advance(self, split: Any = None, cell_decisions: Sequence[Any] = ()) -> list[Account]:
        """Carry out a split and a decision for each of `cells_seen`. Returns the slots that closed meanwhile."""
        shares = checked_split(split, self.swarm_seen) if self.swarm_seen else None
        decisions = list(map(checked_cell, cell_decisions, self.cells_seen))
        account, self._events = self.account, self.account.events
        self._ledger.open_slots += 1
        self.slot += 1
        if self._swarm and shares:
            self._swarm.begin(account, shares)
        if self._changing:
            account.fleet = self._fleet.fly(self.slot * self.scenario.slot_s)
        if self._cells:
            self._cells.begin(account, decisions)
        self._pass_time()
        uploads = self._cells.end() if self._cells else None
        self._ledger.settle(account)
        self.account = Account(self.slot)
        self._observe(uploads)
        return self._ledger.take_closed()

    def drain(self) -> list[Account]:
        """End the run: finish the work that is left, with no more motion, flight or events."""
        self._fleet.land()
        for clock in self._districts.clocks:
            while self._ledger.open_slots and clock.peek() < inf:
                clock.step()
        return self._ledger.take_closed()

    def battery_j(self) -> Floats:
        """Each UAV's charge now."""
        return self._fleet.charge_j()

    def _pass_time(self) -> None:
        """Run to the start of `slot`. Work that ends at the very time of an event ends first."""
        for event in self._timetable.until(self.slot) if self._changing else ():
            self._clock.run_through(event.time_s)
            self._happen(event)
        self._districts.run_through(self.slot * self.scenario.slot_s)

    def _observe(self, uploads: Uploads | None) -> None:
        if self._changing or self._changed:
            self._follow_changes()
        if self._cells:
            self.cells_seen = self._cells.observe(self.slot)
        if self._swarm:
            self.swarm_seen = self._swarm.observe(self.slot, uploads, self._cells.cut if self._cells else {})

    def _follow_changes(self) -> None:
        self._fleet.move()
        self._place("uav", self._fleet.position_m)
        if self._swarm and self._changed & {"uav", "link"}:
            self._swarm.rewire(
                self.account, [(node, peer) for kind, node, peer in self._down if kind == "link"]
            )
        if self._cells and (devices := self.scenario.devices):
            motion = self._device_motion
            self._place("device", motion.position_m(self._clock.now) if motion else devices.position_m)
            if self._changed & {"uav", "device"}:
                on = np.ones(devices.count, bool)
                on[[node for kind, node, _ in self._down if kind == "device"]] = False
                self._cells.regroup(self._placed["device"], on)
        self._changed.clear()

    def _place(self, kind: str, position_m: Floats) -> None:
        moved = np.flatnonzero((position_m != self._placed.get(kind, np.nan)).any(axis=1))
        if len(moved):
            self._placed[kind] = position_m
            self._changed.add(kind)
            self.account.moves.append((kind, moved, position_m[moved]))

    def _happen(self, event: Event) -> None:
        if self._cells and event.weight is not None:
            self._cells.weight = event.weight
            self._events.append((event.time_s, event.kind, -1, -1))
            return
        kind, _, verb = event.kind.partition("_")
        subject, reason = (kind, event.node, event.peer), "chance" if event.at_random else "schedule"
        if verb in ("fails", "off"):
            changed = self._bring_down(subject, reason, "uav_failed")
        else:
            changed = self._bring_up(subject, reason)
        if changed:
            self._events.append((event.time_s, event.kind, event.node, event.peer))

    def _battery_empties(self, uav: int) -> None:
        self._bring_down(("uav", uav, -1), "battery", "battery_empty")
        self._events.append((self._clock.now, "battery_empty", uav, -1))

    def _bring_down(self, subject: Subject, reason: str, uav_cause: str) -> bool:
        kind, node, peer = subject
        was_up = subject not in self._down
        self._down.setdefault(subject, set()).add(reason)
        if not was_up:
            return False
        self._changed.add(kind)
        if kind == "uav":
            self._fleet.switch(node, uav_cause)
            for tier in (self._swarm, self._cells):
                if tier:
                    tier.stop_uav(node, uav_cause)
        elif kind == "link" and self._swarm:
            self._swarm.stop_link(node, peer)
        elif self._cells:
            self._cells.stop_device(node)
        return True

    def _bring_up(self, subject: Subject, reason: str) -> bool:
        if self._down.get(subject) != {reason}:
            self._down.get(subject, set()).discard(reason)
            return False
        del self._down[subject]
        self._changed.add(subject[0])
        if subject[0] == "uav":
            self._fleet.switch(subject[1], None)
        return True
