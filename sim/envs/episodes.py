"""What the environments share: a world cut into episodes, and controllers for what the agent leaves open."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box
from numpy.typing import NDArray

from sim.api.training import prepare
from sim.arrays import Floats
from sim.control import Controller
from sim.engine import World
from sim.errors import InputError
from sim.plugins.catalogue import Named
from sim.plugins.choice import choose
from sim.scenario import Scenario
from sim.training.experience import trace_keys

Vector = NDArray[np.float32]
LARGEST_FEATURE = 1e6


def features(*parts: Any) -> Vector:
    return np.asarray(np.minimum(np.concatenate(parts, axis=None), LARGEST_FEATURE), np.float32)


def unit_interval(action: Any, size: int) -> Floats:
    """From the action space's −1 to 1, to 0 to 1. Values beyond it are clipped."""
    values = np.asarray(action, float)
    if values.size != size or np.isnan(values).any():
        raise InputError(f"an action must be {size} numbers from -1 to 1, but is {action!r:.80}.")
    unit: Floats = (values.ravel().clip(-1.0, 1.0) + 1) / 2
    return unit


class Episodes(gymnasium.Env[Vector, Vector], ABC):
    """An environment over one scenario. Its worlds never use the draws that a run is judged on."""

    world: World

    def __init__(
        self, scenario: Scenario, tier: str, partners: Named | Iterable[Named], one_slot: bool
    ) -> None:
        if tier not in scenario.tiers:
            raise InputError(f"{scenario.name} has no {tier} tier, which this environment needs.")
        self.scenario, self._one_slot, self._choices = scenario, one_slot, choose(scenario, partners)
        if tier == "swarm" or (scenario.uavs.count == 1 and not scenario.links):
            del self._choices[tier]  # the agent decides all of it
        self._length = (scenario.warmup_slots if trace_keys(scenario) else 0) or scenario.slots
        self._partners: dict[str, Controller] = {}
        self._playing = self._reusable = False

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Vector, dict[str, Any]]:
        super().reset(seed=seed)
        if seed is not None or not self._reusable:  # a new world for every one-slot episode would be slow
            self.world = World(self.scenario, int(self.np_random.integers(2**32, 2**62)))
            self._partners = prepare(self.scenario, self._choices, []).controllers
        self._playing, self._reusable = True, False
        return self._features(self.world), {"slot": self.world.slot}

    @abstractmethod
    def _features(self, world: World) -> Vector:
        """The observation of the slot that is shown."""

    def _set_spaces(self, actions: int) -> None:
        size = len(self._features(World(self.scenario)))
        self.observation_space = Box(0.0, LARGEST_FEATURE, (size,), np.float32)
        self.action_space = Box(-1.0, 1.0, (actions,), np.float32)

    def _require_playing(self) -> None:
        if not self._playing:
            raise gymnasium.error.ResetNeeded("Call reset() before step(), and after an episode has ended.")

    def _ending(self) -> tuple[bool, bool]:
        """Whether the slot just played terminated the episode, and whether it truncated it."""
        over = self.world.slot >= self._length
        self._playing, self._reusable = not (self._one_slot or over), self._one_slot and not over
        return self._one_slot, over and not self._one_slot
