"""Experience from the engine, for worlds in which work waits, several tiers meet, or things change."""

from collections import defaultdict, deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from operator import attrgetter

import numpy as np

from sim.arrays import Floats
from sim.control import Controller
from sim.control.training import HELD_OUT_EPISODE, Rollout, TrainedLearner, TrainingOptions
from sim.control.view import Features, View
from sim.engine import SlotRecord
from sim.engine.columns import tables
from sim.results.metrics import Values
from sim.scenario import Scenario
from sim.simulation import Simulation
from sim.training.experience import Behaviour, Experience, rollout, stacked

Partners = Callable[[], dict[str, Controller]]
"""Builds the controllers of the tiers that are not being trained, for another episode."""
Moves = dict[str, tuple[Floats, Floats]]
"""By tier, the noise and the action for one slot."""


class Episode:
    """A simulation whose learners' actions come from outside. It holds each slot until its outcome is known."""

    def __init__(self, simulation: Simulation, views: Mapping[str, View], slots: int) -> None:
        self.simulation, self._views, self._slots = simulation, views, slots
        self._open: dict[tuple[str, int], tuple[Features, Floats, Floats, Features]] = {}
        self.closed: dict[str, dict[int, Rollout[Floats]]] = {tier: {} for tier in views}
        """By tier and slot, the slots that had work and have closed."""
        self._observe()

    @property
    def ended(self) -> bool:
        return self.simulation.world.slot == self._slots

    def step(self, moves: Moves) -> list[SlotRecord]:
        """Play a slot, and after the last one all the work that is left. Returns the slots that closed."""
        simulation, before, outside = self.simulation, self.features, {}
        for tier, (_, action) in moves.items():
            outside[tier] = self._views[tier].decisions(action, simulation.observations[tier])
        slot, records = simulation.world.slot, simulation.step(outside)
        self._observe()
        for tier, move in moves.items():
            self._open[tier, slot] = before[tier], *move, self.features.get(tier, before[tier])
        self._close()
        if self.ended:
            records = [*records, *simulation.finish()]
            self._close()
        return records

    def _observe(self) -> None:
        """A tier with nothing to decide has no features."""
        seen = {tier: view.select(self.simulation.observations[tier]) for tier, view in self._views.items()}
        self.features = {
            tier: self._views[tier].features(one) for tier, one in seen.items() if one is not None
        }

    def _close(self) -> None:
        for tier, view in self._views.items():
            for outcome in self.simulation.outcomes(tier):
                if (played := self._open.pop((tier, outcome.slot), None)) and view.counts(outcome):
                    self.closed[tier][outcome.slot] = rollout(view, outcome, *played)


class Episodes(Experience):
    """Plays several worlds in turn, so that a learner decides for all at once and its slots differ more."""

    def __init__(
        self,
        scenario: Scenario,
        learners: Mapping[str, TrainedLearner],
        options: TrainingOptions,
        partners: Partners,
    ) -> None:
        super().__init__(scenario, learners, options)
        self._partners, self._running = partners, deque[Episode]()

    def collect(self, behave: Behaviour, slots: int, rng: np.random.Generator) -> dict[str, Rollout[Floats]]:
        if not self._running:
            total = self.options.updates * self.options.engine_slots_per_update
            worlds = min(max(total // (4 * self.episode_slots), 1), self.options.engine_worlds)
            # The first episodes differ in length, so that the worlds are at different stages ever after.
            self._running.extend(
                self._next_episode(rng, self.episode_slots * k // worlds) for k in range(worlds)
            )
        rows: dict[str, list[Features]] = defaultdict(list)
        while slots:
            turn = [self._running.popleft() for _ in range(min(slots, len(self._running)))]
            for episode, moves in zip(turn, self._moves(turn, behave), strict=True):
                episode.step(moves)
                for tier, closed in episode.closed.items():
                    rows[tier] += [one.columns() for one in closed.values()]
                    closed.clear()
                self._running.append(self._next_episode(rng) if episode.ended else episode)
            slots -= len(turn)
        return {tier: Rollout.of(stacked(closed)) for tier, closed in rows.items() if closed}

    def trial(self, behave: Behaviour) -> dict[str, Values]:
        held = self.held_out
        world = replace(
            self.world(HELD_OUT_EPISODE, max(held.stop, self.episode_slots)), warmup_slots=held.start
        )
        episode, records = self._begin(world, HELD_OUT_EPISODE, held.stop), []
        simulation, tiers = episode.simulation, episode.simulation.tiers
        while not episode.ended:
            for name in self.learners if world.bounds else ():  # the other tiers' optima would only take time
                if bounds := tiers[name].bounds:
                    simulation.world.record.bounds |= bounds(simulation.observations[name], world)
            records += episode.step(*self._moves([episode], behave))
        records.sort(key=attrgetter("slot"))
        played, found = tables(records, world, [tier.columns for tier in tiers.values()]), {}
        for name, closed in episode.closed.items():
            meter = tiers[name].meter(replace(world, slots=held.stop))
            meter.add(played, records)
            metrics = {key: value for key, value in meter.values().items() if meter.declared[key].role}
            rewards = [one.reward for slot, one in closed.items() if slot in held]
            found[name] = {"reward": float(np.mean(rewards)) if rewards else None, **metrics}
        return found

    def _moves(self, episodes: Sequence[Episode], behave: Behaviour) -> list[Moves]:
        """Each learner acts for all of these worlds at once."""
        moves: list[Moves] = [{} for _ in episodes]
        for tier in self.learners:
            if asking := [k for k, episode in enumerate(episodes) if tier in episode.features]:
                noises, actions = behave(tier, stacked([episodes[k].features[tier] for k in asking]))
                for k, noise, action in zip(asking, noises, actions, strict=True):
                    moves[k][tier] = noise, action
        return moves

    def _next_episode(self, rng: np.random.Generator, cut: int = 0) -> Episode:
        number = int(rng.integers(HELD_OUT_EPISODE + 1, 2**32))
        return self._begin(self.world(number, self.episode_slots), number, self.episode_slots - cut)

    def _begin(self, world: Scenario, number: int, slots: int) -> Episode:
        """A learner is also its tier's controller, for any decision that its view leaves open."""
        views = {tier: learner.new_view(world) for tier, learner in self.learners.items()}
        return Episode(Simulation(world, {**self._partners(), **self.learners}, number), views, slots)
