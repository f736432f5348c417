"""Many worlds in which nothing waits. There the engine's events equal the equations, so one call serves them all."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from sim.arrays import Ints
from sim.scenario import Scenario


class Batch(ABC):
    """One tier of these worlds. Its observation, decision and outcome are the tier's own, with a leading axis."""

    seen: Any
    """The slot that each world shows."""

    def __init__(self, scenario: Scenario, first: Any, worlds: int | None, episode: int) -> None:
        """`first` is an observation from the engine, for all that stays the same. With `worlds` as None there is one
        world and no leading axis. Worlds start at different slots, so that they differ under a trace too."""
        self.scenario, self.first, self.episode = scenario, first, episode
        self.slot: Ints = np.array(0) if worlds is None else np.arange(worlds) % scenario.slots

    @staticmethod
    @abstractmethod
    def fits(scenario: Scenario) -> bool:
        """Whether the equations alone describe this scenario."""

    def step(self, decision: Any) -> Any:
        """The outcome of a valid decision in each world. The next slot is then shown."""
        outcome = self._outcome(decision)
        self.show((self.slot + 1) % self.scenario.slots)
        return outcome

    def show(self, slot: Ints) -> None:
        """Go to these slots, one for each world."""
        self.slot = slot
        self.seen = self._observe()

    @abstractmethod
    def _observe(self) -> Any:
        """Draw the slots in `slot`."""

    @abstractmethod
    def _outcome(self, decision: Any) -> Any:
        """What becomes of a decision for `seen`."""
