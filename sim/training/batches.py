"""Experience from the equations, for a tier in which nothing waits: a batch of worlds in each call."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from sim.arrays import Floats, Ints
from sim.control.training import HELD_OUT_EPISODE, Rollout, TrainedLearner, TrainingOptions
from sim.engine.batch import Batch
from sim.results.metrics import Values
from sim.scenario import Scenario
from sim.simulation import Simulation
from sim.tiers import tiers_of
from sim.training.experience import Behaviour, Experience, rollout, stacked


class Batches(Experience):
    """Each batch is a new episode of one step, so a training that resumes needs nothing from before."""

    def __init__(
        self, scenario: Scenario, learners: Mapping[str, TrainedLearner], options: TrainingOptions
    ) -> None:
        super().__init__(scenario, learners, options)
        ((name, self._learner),) = learners.items()
        self._tier = tiers_of(scenario)[name]
        self._first = self._first_observation(scenario)

    @staticmethod
    def fits(scenario: Scenario, learners: Mapping[str, TrainedLearner]) -> bool:
        """Whether one learner has the world to itself, and the equations alone describe its slots."""
        tier, *others = tiers_of(scenario).values()
        if others or not tier.batch:
            return False
        return tier.batch.fits(scenario) and learners[tier.name].view.independent_slots

    def collect(self, behave: Behaviour, slots: int, rng: np.random.Generator) -> dict[str, Rollout[Floats]]:
        parts, size = [], self.options.slots_per_update
        for start in range(0, slots, size):
            episode = int(rng.integers(HELD_OUT_EPISODE + 1, 2**32))
            rows = rng.integers(self.episode_slots, size=min(size, slots - start))
            parts.append(self._play(self._batch(episode, self.episode_slots, rows), behave)[0].columns())
        played = Rollout.of(stacked(parts, np.concatenate))
        return {self._tier.name: played} if len(played) else {}

    def trial(self, behave: Behaviour) -> dict[str, Values]:
        batch = self._batch(HELD_OUT_EPISODE, self.held_out.stop, np.array(self.held_out))
        seen, (played, outcome) = batch.seen, self._play(batch, behave)
        metrics = self._tier.batch_metrics(seen, outcome) if self._tier.batch_metrics else {}
        return {self._tier.name: {"reward": float(played.reward.mean()) if len(played) else None, **metrics}}

    def _batch(self, episode: int, slots: int, rows: Ints) -> Batch:
        assert self._tier.batch
        world = self.world(episode, slots)
        first = self._first_observation(world) if self._learner.any_world else self._first
        batch = self._tier.batch(world, first, len(rows), episode)
        batch.show(rows)
        return batch

    def _play(self, batch: Batch, behave: Behaviour) -> tuple[Rollout[Floats], Any]:
        """The slots that had work, and the outcome of all."""
        view = self._learner.new_view(batch.scenario)
        now = view.features(batch.seen)
        noise, action = behave(self._tier.name, now)
        outcome = batch.step(view.decision(action, batch.seen))
        played = rollout(view, outcome, now, noise, action, view.features(batch.seen))
        if not np.all(counted := view.counts(outcome)):
            played = Rollout.of({name: column[counted] for name, column in played.columns().items()})
        return played, outcome

    def _first_observation(self, world: Scenario) -> Any:
        observations = Simulation(world, episode=HELD_OUT_EPISODE).observations[self._tier.name]
        return self._learner.view.select(observations)
