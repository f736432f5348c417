"""A tier as a learner sees it: features, an action, and a reward. Every learner and environment gets this one."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sim.arrays import Floats
from sim.scenario import Scenario

Features = dict[str, NDArray[Any]]
"""Arrays by name. Those of a batch of worlds have a leading axis for the world."""


class View(ABC):
    """Its methods take one slot, or a batch of slots along the leading axis."""

    agents: list[str]
    """Who acts, where the tier is driven as several agents. Each has a row of the action."""
    action_shape: tuple[int, int]
    """The number of agents, and of each one's values. Every value is from −1 to 1."""
    independent_slots = False
    """Whether no decision affects a later slot, so that an episode is one slot."""
    signed_features = False
    """Whether any feature can be negative."""
    decides_all = True
    """Whether the action leaves nothing for a controller of this tier to decide."""

    observed_keys: tuple[str, ...] = ()
    """Scenario keys that may differ from a stored policy's with no more than a warning, as the features show them."""

    def __init__(self, scenario: Scenario) -> None:
        self.scenario = scenario

    def select(self, observations: Sequence[Any]) -> Any:
        """Of the tier's observations in a slot, the one that the action is for; None if there is none."""
        return observations[0] if observations else None

    def decisions(self, action: Floats, observations: Sequence[Any]) -> list[Any]:
        """For each of a slot's observations: the action's decision, or None for one that it is not for."""
        seen = self.select(observations)
        return [self.decision(action, seen) if one is seen else None for one in observations]

    @abstractmethod
    def features(self, seen: Any) -> Features:
        """What the learner observes."""

    @abstractmethod
    def decision(self, action: Floats, seen: Any) -> Any:
        """What an action in `action_shape` means. Every action is a valid decision."""

    @abstractmethod
    def reward(self, outcome: Any) -> Any:
        """What a slot earned."""

    def cost_and_lateness(self, outcome: Any) -> tuple[Any, Any]:
        """The reward in two smooth parts: what is to be made small, and how far past its limit the slot was."""
        cost = -np.asarray(self.reward(outcome))
        return cost, np.full(cost.shape, -1.0)

    def counts(self, outcome: Any) -> bool:
        """Whether there was anything to decide in a slot, so that it has a reward."""
        return True

    def info(self, outcomes: Sequence[Any]) -> dict[str, Any]:
        """What an environment tells about the slots that closed in a step."""
        return {"closed_slots": [outcome.slot for outcome in outcomes]}


def unit_interval(action: Floats) -> Floats:
    """From an action's −1 to 1, to 0 to 1. Values beyond it are clipped."""
    unit: Floats = (np.minimum(np.maximum(action, -1.0), 1.0) + 1) / 2
    return unit
