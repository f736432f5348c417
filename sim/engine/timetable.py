"""The events of a world, scheduled and random. They depend on the seed alone, never on a controller."""

from collections.abc import Callable
from dataclasses import replace
from heapq import heappop, heappush
from itertools import count
from math import inf

import numpy as np

from sim.arrays import Ints, sealed
from sim.engine.graph import within_range
from sim.scenario import Event, EventKind, Scenario
from sim.scenario.events import LEAVES_AND_APPEARS, OutageKeys, WeightChangeKeys

SNAP_SLOTS = 1e-9
"""An event this near a slot's start happens at that start: 0.3 s is the start of slot 3 of 0.1 s."""

EventSource = Callable[[float], list[Event]]
"""Draws the events that begin in the slot that starts at a given time."""


class Timetable:
    """Hands out events in order of time."""

    def __init__(self, scenario: Scenario, sources: list[EventSource]) -> None:
        self._slot_s, self._numbers = scenario.slot_s, count()
        self._coming: list[tuple[float, int, Event]] = []
        self._sources = sources
        for event in scenario.events:
            slots = event.time_s / scenario.slot_s
            snaps = abs(slots - round(slots)) <= SNAP_SLOTS
            self._add(replace(event, time_s=round(slots) * scenario.slot_s) if snaps else event)

    def until(self, slot: int) -> list[Event]:
        """The events up to and at the start of `slot`. Ask for each slot in turn."""
        for source in self._sources if slot else ():
            for event in source((slot - 1) * self._slot_s):
                self._add(event)
        due = []
        while self._coming and self._coming[0][0] <= slot * self._slot_s:
            due.append(heappop(self._coming)[-1])
        return due

    def _add(self, event: Event) -> None:
        heappush(self._coming, (event.time_s, next(self._numbers), event))


def aircraft_outages(scenario: Scenario, episode: int) -> list[EventSource]:
    """The random failures of UAVs and of links."""
    given, uavs, sources = scenario.random_events, scenario.uavs, []
    if given and given.uavs:
        rng = scenario.rng("failures of uavs", episode)
        sources.append(outages(rng, scenario, given.uavs, LEAVES_AND_APPEARS["UAV"], np.arange(uavs.count)))
    if given and given.links and scenario.links:
        rng = scenario.rng("failures of links", episode)
        may_meet = within_range(uavs.position_m, inf if uavs.motion else scenario.links.range_m)
        pairs = np.triu(may_meet, 1).nonzero()
        sources.append(outages(rng, scenario, given.links, ("link_fails", "link_returns"), *pairs))
    return sources


def outages(
    rng: np.random.Generator,
    scenario: Scenario,
    rates: OutageKeys,
    kinds: tuple[EventKind, EventKind],
    nodes: Ints,
    peers: Ints | None = None,
) -> EventSource:
    """Failures strike every subject as a Poisson process, and miss one that is down already."""
    returns_s: dict[int, float] = {}

    def draw(start_s: float) -> list[Event]:
        events = []
        for time_s in _poisson_times(rng, start_s, scenario.slot_s, len(nodes) / rates.mean_up_s):
            subject = int(rng.integers(len(nodes)))
            if returns_s.get(subject, 0.0) <= time_s:
                down_s = rng.exponential(rates.mean_down_s) if rates.mean_down_s else inf
                returns_s[subject] = time_s + down_s
                peer = -1 if peers is None else int(peers[subject])
                for kind, at_s in zip(kinds, (time_s, returns_s[subject]), strict=True):
                    events.append(Event(at_s, kind, int(nodes[subject]), peer, reason="chance"))
        return events

    return draw


def weight_changes(
    rng: np.random.Generator, scenario: Scenario, changes: WeightChangeKeys, devices: int
) -> EventSource:
    low, high = changes.uniform
    return lambda start_s: [
        Event(time_s, "weights", weight=sealed(rng.uniform(low, high, devices)), reason="chance")
        for time_s in _poisson_times(rng, start_s, scenario.slot_s, 1 / changes.mean_every_s)
    ]


def _poisson_times(rng: np.random.Generator, start_s: float, length_s: float, per_s: float) -> list[float]:
    return sorted(rng.uniform(start_s, start_s + length_s, rng.poisson(per_s * length_s)).tolist())
