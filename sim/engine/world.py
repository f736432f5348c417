"""A scenario in motion: it shows a slot, takes the decisions, and lets that slot's time pass."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from math import inf
from typing import Any, NamedTuple

import numpy as np

from sim.arrays import Floats
from sim.engine.clock import Clock
from sim.engine.fleet import Fleet
from sim.engine.graph import range_graph
from sim.engine.ledger import Happening, Ledger, Move, SlotRecord
from sim.engine.network import Network
from sim.engine.timetable import EventSource, Timetable, aircraft_outages
from sim.scenario import Event, Scenario


class Subject(NamedTuple):
    """Something that can go down: a node of some kind, or the link between `node` and `peer`."""

    kind: str
    node: int
    peer: int = -1


class Uploads(NamedTuple):
    """Bits that reached each UAV during a slot, and join its task in the next."""

    bits: Floats
    wait_s: Floats
    """The mean time from the end of a bit's upload to the slot's end."""
    lost: dict[int, str]
    """The UAVs that went down holding theirs, and why."""


class Demand(NamedTuple):
    """The nodes on the ground that a tier serves, as the flight tier shows them."""

    ground_m: Floats
    weight: Floats
    waiting_bits: Floats


class Processes(ABC):
    """A tier's part of the world. Each slot, the world calls `observe`, `act`, and after the slot's time `end_slot`."""

    def __init__(self, world: "World") -> None:
        self.world, self.scenario = world, world.scenario

    @abstractmethod
    def observe(self) -> list[Any]:
        """An observation for each decision that is due now."""

    @abstractmethod
    def act(self, decisions: Sequence[Any]) -> None:
        """Start to carry out a checked decision for each observation."""

    @abstractmethod
    def end_slot(self) -> Any:
        """The tier's record of the slot. Work that is still under way may go on writing to it."""

    def event_sources(self) -> list[EventSource]:
        """The tier's own random events."""
        return []

    def demand(self) -> Demand | None:
        """Its nodes on the ground in the slot that it has just shown, if it has any."""
        return None

    def stop(self, subject: Subject, cause: str) -> None:  # noqa: B027
        """Something has just gone down."""

    def handle(self, event: Event) -> None:  # noqa: B027
        """Something has just happened that is no outage."""


class World:
    """Episode 0 is the run that is judged; the others draw from streams of their own.

    A world may go on past `scenario.slots`, and a trace then starts over.
    """

    def __init__(
        self, scenario: Scenario, tiers: Mapping[str, Callable[["World"], Processes]], episode: int = 0
    ) -> None:
        self.scenario, self.episode, self.slot = scenario, episode, 0
        self.clock, self.ledger = Clock(), Ledger()
        self.graph = range_graph(scenario.uavs.count + scenario.stations.count)
        self.fleet = Fleet(self.clock, scenario, episode, self._battery_empties)
        self.network = Network(self.clock, scenario, self.fleet, self.graph, self.rng("links"))
        self.record = SlotRecord(0, scenario.uavs.count)
        """Of the slot that is shown."""
        self.observations: dict[str, list[Any]] = {}
        """Of the slot that is shown, by tier."""
        self.changed = {"uav"}
        """The kinds of thing that have moved, gone down or returned since the last observation."""
        self.position_m: dict[str, Floats] = {}
        """Where the nodes of each kind are in the slot that is shown."""
        self.uploads: Uploads | None = None

        self._down: dict[Subject, set[str]] = {}
        """What keeps each subject down. It is up again when nothing does."""
        self._changing, self._events = scenario.changing, self.record.events
        self.tiers = {name: start(self) for name, start in tiers.items()}
        sources = [source for tier in self.tiers.values() for source in tier.event_sources()]
        self._timetable = Timetable(scenario, aircraft_outages(scenario, episode) + sources)
        self._pass_time()
        self._observe()

    def advance(self, decisions: Mapping[str, Sequence[Any]]) -> list[SlotRecord]:
        """Carry out a checked decision for each observation. Returns the slots that closed meanwhile."""
        record, ledger = self.record, self.ledger
        ledger.open[record.slot], self._events = record, record.events
        for name, tier in self.tiers.items():
            tier.act(decisions[name])
        if self._changing:
            record.fleet = self.fleet.fly((self.slot + 1) * self.scenario.slot_s)
        self.slot += 1
        self._pass_time()
        for name, tier in self.tiers.items():
            record.tiers[name] = tier.end_slot()
        record.completed_bits, ledger.completed_bits = ledger.completed_bits, 0.0
        ledger.settle(record.slot)
        self.record = SlotRecord(self.slot, self.scenario.uavs.count)
        self._observe()
        return ledger.take_closed()

    def drain(self) -> list[SlotRecord]:
        """End the run: finish the work that is left, with no more motion, flight or events."""
        self.fleet.land()
        while self.ledger.waiting and self.clock.peek() < inf:
            self.clock.step()
        return self.ledger.take_closed()

    def rng(self, name: str) -> np.random.Generator:
        """This episode's random stream for one purpose."""
        return self.scenario.rng(name, self.episode)

    def down(self, kind: str) -> list[Subject]:
        return [subject for subject in self._down if subject.kind == kind]

    def report(self, kind: str, node: int) -> None:
        """Add a row to the `events` table, for something that has just happened outside the timetable."""
        self._events.append(Happening(self.clock.now, kind, node, -1))

    def place(self, kind: str, position_m: Floats) -> None:
        """Say where the nodes of one kind are in the slot that is about to be shown."""
        if position_m is self.position_m.get(kind):
            return
        moved = np.flatnonzero((position_m != self.position_m.get(kind, np.nan)).any(axis=1))
        self.position_m[kind] = position_m
        if len(moved):
            self.changed.add(kind)
            self.record.moves.append(Move(kind, moved, position_m[moved]))

    def _pass_time(self) -> None:
        """Run to the start of `slot`. Work that ends at the very time of an event ends first."""
        for event in self._timetable.until(self.slot) if self._changing else ():
            self.clock.run_through(event.time_s)
            if self._happens(event):
                self._events.append(Happening(event.time_s, event.kind, event.node, event.peer))
        self.clock.run_through(self.slot * self.scenario.slot_s)

    def _observe(self) -> None:
        self.fleet.move()
        self.place("uav", self.fleet.position_m)
        if self.changed & {"uav", "link"} or (self.scenario.links and self.scenario.links.varies):
            failed = [(link.node, link.peer) for link in self.down("link")]
            self.record.link_changes = self.network.rewire(self.slot, failed)
        self.observations = {name: tier.observe() for name, tier in self.tiers.items()}
        self.changed.clear()

    def _happens(self, event: Event) -> bool:
        """Carry out an event, and say whether it changed anything."""
        kind, _, verb = event.kind.partition("_")
        subject, reason = Subject(kind, event.node, event.peer), event.reason
        if verb in ("fails", "off"):
            return self._bring_down(subject, reason, f"{kind}_failed")
        if verb in ("returns", "on"):
            return self._bring_up(subject, reason)
        for tier in self.tiers.values():
            tier.handle(event)
        return True

    def _battery_empties(self, uav: int) -> None:
        self._bring_down(Subject("uav", uav), "battery", "battery_empty")
        self.report("battery_empty", uav)

    def _bring_down(self, subject: Subject, reason: str, cause: str) -> bool:
        was_up = subject not in self._down
        self._down.setdefault(subject, set()).add(reason)
        if not was_up:
            return False
        self.changed.add(subject.kind)
        if subject.kind == "uav":
            self.fleet.switch(subject.node, cause)
            self.network.stop_uav(subject.node, cause)
        elif subject.kind == "link":
            self.network.stop_link(subject.node, subject.peer)
        for tier in self.tiers.values():
            tier.stop(subject, cause)
        return True

    def _bring_up(self, subject: Subject, reason: str) -> bool:
        if self._down.get(subject) != {reason}:
            self._down.get(subject, set()).discard(reason)
            return False
        del self._down[subject]
        self.changed.add(subject.kind)
        if subject.kind == "uav":
            self.fleet.switch(subject.node, None)
        return True
