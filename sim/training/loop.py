"""The loop that trains learners of any tier: collect, update, and now and then evaluate and save."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from copy import deepcopy
from functools import partial
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from sim.arrays import Columns, Floats
from sim.control.training import Step, TrainedLearner, TrainingOptions, under
from sim.control.view import Features
from sim.errors import RunError
from sim.plugins.catalogue import ControllerSpec
from sim.progress import Progress
from sim.results.policy import Curve
from sim.scenario import Scenario
from sim.tiers import tiers_of
from sim.training.batches import Batches
from sim.training.episodes import Episodes, Partners

EVALUATIONS = 25
MOST_UPDATES_UNSAVED = 2000
MISS_WEIGHT = 10
"""For `keep_best`, missing the limit in 1 % of the slots is as bad as losing this many percent of the reward."""


class Loop:
    """Trains learners in place. Several, one to a tier, explore the same worlds together."""

    def __init__(self, scenario: Scenario, specs: Mapping[str, ControllerSpec], partners: Partners) -> None:
        self.scenario, self._specs = scenario, specs
        self.learners: dict[str, Any] = {tier: spec.build(scenario) for tier, spec in specs.items()}
        self.options = options = joint_options(specs)
        self.curves: dict[str, Curve] = {tier: {} for tier in specs}
        self._update, self._slots_seen, self._best = 0, 0, Columns()
        self._taught: set[str] = set()
        if Batches.fits(scenario, self.learners):
            self.experience: Batches | Episodes = Batches(scenario, self.learners, options)
            self._slots_per_update = options.slots_per_update
        else:
            self.experience = Episodes(scenario, self.learners, options, partners)
            self._slots_per_update = options.engine_slots_per_update
        self._each(lambda _, learner: learner.start_training())

    def run(self, progress: Progress, save: Callable[[dict[str, Curve], Columns], None]) -> None:
        """Train from the start, or from where `resume` left it."""
        updates = self.options.updates
        report = partial(progress, f"Training {'+'.join(spec.name for spec in self._specs.values())}")
        interval = min(-(-updates // EVALUATIONS), MOST_UPDATES_UNSAVED)
        report(self._update, updates)
        with threadpool_limits(1):  # the products are small, so more threads would only wait for each other
            if not self._update:
                self._evaluate()
            while self._update < updates:
                self._learn()
                if self._update % interval == 0 or self._update == updates:
                    self._evaluate()
                    if self._update < updates:
                        save(self.curves, self._checkpoint())
                report(self._update, updates)
        if self._best:
            self._each(lambda tier, learner: learner.load(under(tier, self._best)))

    def resume(self, curves: dict[str, Curve], state: Columns) -> None:
        """Take over what `save` was last given."""
        self.curves, self._best, self._taught = curves, under("best", state), set(under("taught", state))
        curve = next(iter(curves.values()))
        self._update, self._slots_seen = (int(curve[key][-1] or 0) for key in ("update", "slots_seen"))
        self._each(lambda tier, learner: learner.resume(under(tier, state)))

    def _learn(self) -> None:
        step = Step(self._update / self.options.updates, self.scenario.rng("training", self._update + 1))
        slots = self._slots_per_update + (0 if self._update else self.options.initial_slots)
        for tier, rollout in self.experience.collect(partial(self._behave, step), slots, step.rng).items():
            with self._blame(tier):
                self.learners[tier].learn(rollout, step._replace(first=tier not in self._taught))
            self._taught.add(tier)
        self._update += 1
        self._slots_seen += slots

    def _behave(self, step: Step | None, tier: str, observation: Features) -> tuple[Floats, Floats]:
        """With a step the learner explores, and without one it does its best."""
        learner, name = self.learners[tier], self._specs[tier].name
        shape = (len(next(iter(observation.values()))), *learner.view.action_shape)
        noise = step.rng.standard_normal(shape) if step else np.zeros(shape)
        with self._blame(tier):
            given = learner.explore(observation, noise, step) if step else learner.act(observation)
            action = np.asarray(given, float)
        if action.shape != shape:
            raise RunError(f"{name} gave actions of the shape {action.shape}, but its view asks for {shape}.")
        if not np.isfinite(action).all():
            raise RunError(f"{name} diverged in update {self._update}. Lower its learning rates.")
        return noise, action

    def _evaluate(self) -> None:
        for tier, values in self.experience.trial(partial(self._behave, None)).items():
            for key, value in {"update": self._update, "slots_seen": self._slots_seen, **values}.items():
                self.curves[tier].setdefault(key, []).append(value)
        if self.options.keep_best:
            merits = sum(map(self._merits, self.curves), np.zeros(1))
            if merits[-1] == merits.max():
                self._best = deepcopy(self._by_tier(lambda learner: learner.weights()))

    def _merits(self, tier: str) -> Floats:
        """Of each row of a curve."""
        curve, declared = self.curves[tier], tiers_of(self.scenario)[tier].meter.declared
        misses = [curve[key] for key, metric in declared.items() if metric.role == "misses" and key in curve]
        reward, *missed = np.nan_to_num(np.array([curve["reward"], *misses], float))
        merits: Floats = reward - MISS_WEIGHT * abs(reward) * sum(missed)
        return merits

    def _checkpoint(self) -> Columns:
        best = {f"best.{name}": array for name, array in self._best.items()}
        taught = {f"taught.{tier}": np.ones(1) for tier in self._taught}
        return self._by_tier(lambda learner: learner.checkpoint()) | best | taught

    def _by_tier(self, arrays_of: Callable[[TrainedLearner], Columns]) -> Columns:
        parts = self._each(lambda _, learner: dict(arrays_of(learner)))
        return {f"{tier}.{name}": array for tier, part in parts.items() for name, array in part.items()}

    def _each(self, call: Callable[[str, TrainedLearner], Any]) -> dict[str, Any]:
        answers = {}
        for tier, learner in self.learners.items():
            with self._blame(tier):
                answers[tier] = call(tier, learner)
        return answers

    def _blame(self, tier: str) -> AbstractContextManager[None]:
        spec = self._specs[tier]
        return spec.blamed_for(f"training {spec.name}")


def joint_options(specs: Mapping[str, ControllerSpec]) -> TrainingOptions:
    """Learners that train together all get the most experience that any of them asks for."""
    options = [spec.options for spec in specs.values()]
    most = {key: max(getattr(one, key) for one in options) for key in TrainingOptions.model_fields}
    return TrainingOptions(**most)
