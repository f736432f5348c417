"""Experience from the engine, for worlds in which pieces wait, cells supply the tasks, or things change."""

from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count
from typing import NamedTuple

import numpy as np

from sim.api.play import play
from sim.arrays import Bools, Floats
from sim.control import Controller, SwarmController, SwarmObservation
from sim.control.training import Behaviour, Situations, Transitions, delay_s
from sim.engine import Account, World, outcomes
from sim.plugins.choice import Choice
from sim.scenario import Scenario
from sim.training.experience import HELD_OUT_EPISODE, Trial, blurred, bound_j, held_out, trace_keys

STEADY_SLOTS = 500
"""A world that does not change starts afresh this often, which ends any queue that ran away."""
MOST_WORLDS = 8

Cells = Callable[[], dict[str, Controller]]
"""Builds the cell tier's controller, if there is one, for another episode."""


def episode_slots(scenario: Scenario) -> int:
    """A changing world is played for the length of its run, as events and batteries follow the clock."""
    if trace_keys(scenario):
        return held_out(scenario).start
    return scenario.slots if scenario.changing else STEADY_SLOTS


class Played(NamedTuple):
    seen: SwarmObservation
    split: Floats
    following: SwarmObservation
    account: Account


class Episode(SwarmController):
    """A run whose splits are handed in from outside. It holds each slot until its outcome is known."""

    def __init__(self, world: World, choices: Mapping[str, Choice], cells: Cells) -> None:
        self._world, self._open = world, dict[int, tuple[SwarmObservation, Floats, SwarmObservation]]()
        self._run = play(world, choices, cells() | {"swarm": self})

    @property
    def seen(self) -> SwarmObservation:
        assert self._world.swarm_seen
        return self._world.swarm_seen

    @property
    def ended(self) -> bool:
        return self._world.slot == self._world.scenario.slots

    def decide(self, seen: SwarmObservation) -> Floats:
        return self._split

    def step(self, split: Floats) -> list[Played]:
        """Play a slot. Returns the slots with tasks that closed meanwhile: at the end, all that were left."""
        seen, self._split = self.seen, split
        closed = next(self._run)
        if seen.task_bits.any():
            self._open[seen.slot] = seen, split, self.seen
        if self.ended:
            closed = [*closed, *next(self._run)]
        return [Played(*self._open.pop(one.slot), one) for one in closed if one.slot in self._open]


class Episodes:
    """Plays several worlds in turn, so that a learner decides for all at once and its slots differ more."""

    def __init__(
        self, scenario: Scenario, choices: Mapping[str, Choice], cells: Cells, total_slots: int, behind: int
    ) -> None:
        """Training has `total_slots` in all, and is past `behind` of them when it resumes."""
        self._scenario, self._choices, self._cells = scenario, choices, cells
        self._numbers: Iterator[int] = count(HELD_OUT_EPISODE + 1 + behind * MOST_WORLDS)
        self._slots = episode_slots(scenario)
        worlds = min(max(total_slots // (4 * self._slots), 1), MOST_WORLDS)
        # The first episodes differ in length, so that the worlds are at different stages ever after.
        lengths = (self._slots - self._slots * k // worlds for k in range(worlds))
        self._running = deque(self._begin(next(self._numbers), slots) for slots in lengths)

    def collect(self, behave: Behaviour, slots: int, rng: np.random.Generator) -> Transitions | None:
        played: list[Played] = []
        while slots:
            turn = [self._running.popleft() for _ in range(min(slots, len(self._running)))]
            for episode, split in zip(turn, behave(Situations.of([one.seen for one in turn])), strict=True):
                played += episode.step(split)
                self._running.append(
                    self._begin(next(self._numbers), self._slots) if episode.ended else episode
                )
            slots -= len(turn)
        if not played:
            return None
        seen, splits, following, _ = zip(*played, strict=True)
        energy_j, delays_s, _ = self._measure(played)
        return Transitions(
            Situations.of(seen), np.array(splits), energy_j, delays_s, Situations.of(following)
        )

    def trial(self, behave: Behaviour) -> Trial:
        held, limit_s = held_out(self._scenario), self._scenario.tasks.limit_s
        episode, played = self._begin(HELD_OUT_EPISODE, held.stop), []
        while not episode.ended:
            played += episode.step(behave(Situations.of([episode.seen]))[0])
        played = [slot for slot in played if slot.seen.slot in held]
        waits = self._scenario.queueing != "none"
        bounds = [np.nan if waits else bound_j(slot.seen, slot.seen.task_bits, limit_s) for slot in played]
        return Trial(*self._measure(played), np.array(bounds))

    def _begin(self, number: int, slots: int) -> Episode:
        tasks = self._scenario.tasks
        if tasks.trace_bits is not None and number != HELD_OUT_EPISODE:
            rng = self._scenario.rng("blur", number)
            tasks = replace(tasks, trace_bits=blurred(tasks.trace_bits[:slots], rng))
        world = World(replace(self._scenario, slots=slots, tasks=tasks), number)
        return Episode(world, self._choices, self._cells)

    def _measure(self, played: Sequence[Played]) -> tuple[Floats, Floats, Bools]:
        """`energy_j` and `delay_s` as `Transitions` has them, and whether each slot is a violation."""
        ends = outcomes([slot.account for slot in played], self._scenario)
        rows = [
            (end.energy_weighted_j, end.latency_s, end.task_bits - end.lost_bits, end.violated)
            for end in ends
        ]
        energy_j, latency_s, done_bits, violated = np.reshape(rows, (-1, 4)).T
        # Of the bits that were there to split: those meant for a UAV that is down are no fault of the split.
        lost_share = 1 - done_bits / [slot.seen.task_bits.sum() for slot in played]
        return energy_j, delay_s(latency_s, lost_share, self._scenario.tasks.limit_s), violated > 0
