"""Experience from the engine, for worlds in which pieces wait, cells supply the tasks, or things change."""

from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count
from typing import NamedTuple

import numpy as np

from sim.arrays import Bools, Floats
from sim.control import Controller, Outcome, SwarmObservation
from sim.control.swarm_view import delay_s
from sim.control.training import Behaviour, Situations, Transitions
from sim.plugins.catalogue import ControllerSpec
from sim.scenario import Scenario
from sim.simulation import Simulation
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
    outcome: Outcome


class Episode:
    """A run whose splits are handed in from outside. It holds each slot until its outcome is known."""

    def __init__(self, simulation: Simulation) -> None:
        self._simulation, self._open = (
            simulation,
            dict[int, tuple[SwarmObservation, Floats, SwarmObservation]](),
        )

    @property
    def seen(self) -> SwarmObservation:
        seen: SwarmObservation = self._simulation.observations["swarm"][0]
        return seen

    @property
    def ended(self) -> bool:
        return self._simulation.world.slot == self._simulation.scenario.slots

    def step(self, split: Floats) -> list[Played]:
        """Play a slot. Returns the slots with tasks that closed meanwhile: at the end, all that were left."""
        seen = self.seen
        self._simulation.step({"swarm": [split]})
        closed = self._simulation.outcomes("swarm")
        if seen.task_bits.any():
            self._open[seen.slot] = seen, split, self.seen
        if self.ended:
            self._simulation.finish()
            closed += self._simulation.outcomes("swarm")
        return [Played(*self._open.pop(one.slot), one) for one in closed if one.slot in self._open]


class Episodes:
    """Plays several worlds in turn, so that a learner decides for all at once and its slots differ more."""

    def __init__(
        self,
        scenario: Scenario,
        choices: Mapping[str, ControllerSpec],
        cells: Cells,
        total_slots: int,
        behind: int,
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
        return Episode(Simulation(replace(self._scenario, slots=slots, tasks=tasks), self._cells(), number))

    def _measure(self, played: Sequence[Played]) -> tuple[Floats, Floats, Bools]:
        """`energy_j` and `delay_s` as `Transitions` has them, and whether each slot is a violation."""
        ends, limit_s = [slot.outcome for slot in played], self._scenario.tasks.limit_s
        rows = [(end.energy_weighted_j, delay_s(end, limit_s), end.violated) for end in ends]
        energy_j, delays_s, violated = np.array(rows, float).reshape(-1, 3).T
        return energy_j, delays_s, violated > 0
