"""What a source of experience is, and which slots it may play.

No source gives a slot that a run is judged on. Drawn slots belong to episodes other than 0, and of a trace
only the warm-up is read.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from sim.arrays import Floats
from sim.control.training import Rollout, TrainedLearner, TrainingOptions
from sim.control.view import Features, View
from sim.results.metrics import Values
from sim.scenario import Scenario

Behaviour = Callable[[str, Features], tuple[Floats, Floats]]
"""From a tier's name and a batch of its observations, to the noise and the actions."""


class Experience(ABC):
    """Plays a scenario for learners, which are given by tier."""

    def __init__(
        self, scenario: Scenario, learners: Mapping[str, TrainedLearner], options: TrainingOptions
    ) -> None:
        self.scenario, self.learners, self.options = scenario, learners, options
        self.held_out = held_out(scenario, options)
        self.episode_slots = episode_slots(scenario, options)

    @abstractmethod
    def collect(self, behave: Behaviour, slots: int, rng: np.random.Generator) -> dict[str, Rollout[Floats]]:
        """Play this many slots. Outcomes come late, so what returns is what closed meanwhile, if any did."""

    @abstractmethod
    def trial(self, behave: Behaviour) -> dict[str, Values]:
        """By tier, the mean reward and the main metrics on the held-out slots, which are the same each time."""

    def world(self, episode: int, slots: int) -> Scenario:
        world = replace(self.scenario, slots=slots, warmup_slots=0)
        for learner in self.learners.values():
            world = learner.training_world(world, episode)
        return world


def trace_keys(scenario: Scenario) -> list[str]:
    """The keys whose files say what each slot brings, so that every episode would have the same."""
    return [key.removesuffix(".trace") for key in scenario.traces if key.endswith((".trace", ".list"))]


def held_out(scenario: Scenario, options: TrainingOptions) -> range:
    """With a trace, the last fifth of the warm-up, and training has the slots before these."""
    most, end = options.held_out_slots, scenario.warmup_slots
    if trace_keys(scenario):
        return range(end - min(max(end // 5, 1), most), end)
    return range(min(most, scenario.slots) if scenario.changing else most)


def episode_slots(scenario: Scenario, options: TrainingOptions) -> int:
    """A changing world is played for the length of its run, as events and batteries follow the clock."""
    if trace_keys(scenario):
        return held_out(scenario, options).start
    return scenario.slots if scenario.changing else options.episode_slots


def rollout(
    view: View, outcome: Any, now: Features, noise: Floats, action: Floats, then: Features
) -> Rollout[Floats]:
    """Of one slot, or of a batch of them."""
    return Rollout(now, noise, action, view.reward(outcome), *view.cost_and_lateness(outcome), then)


def stacked(rows: Sequence[Features], join: Callable[[list[Any]], Any] = np.array) -> Features:
    return {name: join([row[name] for row in rows]) for name in rows[0]}
