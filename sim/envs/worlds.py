"""The world behind an environment: on the engine or, where nothing waits, by the equations."""

from collections.abc import Mapping
from typing import Any

from sim.control import Controller
from sim.control.view import View
from sim.engine.batch import Batch
from sim.scenario import Scenario
from sim.simulation import Decisions, Simulation

ByTier = dict[str, Any]


class EngineWorld:
    """SimPy's processes cannot be copied, so a copy plays the same decisions again in a new world."""

    def __init__(
        self, scenario: Scenario, views: Mapping[str, View], others: Mapping[str, Controller], episode: int
    ) -> None:
        self.simulation, self._views = Simulation(scenario, others, episode), views
        self._history: list[Decisions] = []

    @property
    def slot(self) -> int:
        return self.simulation.world.slot

    def seen(self) -> ByTier:
        """The observation that each tier's action is for."""
        return {tier: view.select(self.simulation.observations[tier]) for tier, view in self._views.items()}

    def step(self, actions: ByTier) -> ByTier:
        """Play a slot, and return each tier's outcomes that became known."""
        observations = self.simulation.observations
        outside = {
            tier: view.decisions(actions[tier], observations[tier]) for tier, view in self._views.items()
        }
        self.simulation.step(outside)
        self._history.append(self.simulation.decisions)
        return self._outcomes()

    def finish(self) -> ByTier:
        self.simulation.finish()
        return self._outcomes()

    def _outcomes(self) -> ByTier:
        return {tier: self.simulation.outcomes(tier) for tier in self._views}

    def __getstate__(self) -> tuple[Any, ...]:
        world = self.simulation.world
        return world.scenario, self._views, self.simulation.controllers, world.episode, self._history

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        scenario, self._views, controllers, episode, self._history = state
        self.simulation = Simulation(scenario, controllers, episode)
        for decisions in self._history:
            self.simulation.world.advance(decisions)


class EquationWorld:
    """One tier alone. Nothing waits, so each outcome is known at once."""

    def __init__(self, tier: str, view: View, batch: Batch) -> None:
        self._tier, self._view, self._batch, self.slot = tier, view, batch, 0

    def seen(self) -> ByTier:
        return {self._tier: self._batch.seen}

    def step(self, actions: ByTier) -> ByTier:
        self.slot += 1
        return {self._tier: [self._batch.step(self._view.decision(actions[self._tier], self._batch.seen))]}

    def finish(self) -> ByTier:
        return {self._tier: []}
