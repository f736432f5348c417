"""A Gymnasium environment in which one agent decides for any of a scenario's tiers."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from math import prod
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box

from sim.control.view import View
from sim.engine.batch import Batch
from sim.envs import rendering
from sim.envs.spaces import LARGEST_FEATURE, Vector, flat_features, shaped_action
from sim.envs.worlds import ByTier, EngineWorld, EquationWorld
from sim.errors import InputError
from sim.plugins.catalogue import Named
from sim.plugins.choice import choose
from sim.plugins.models import Models, load_with_models
from sim.scenario import Overrides, Source
from sim.tiers import tiers_of
from sim.training.experience import trace_keys
from sim.training.preparation import prepare

FIRST_EPISODE = 2**32
"""Far past the episode that a run is judged on, and those of training."""


class TierEnv(gymnasium.Env[Vector, Vector]):
    """The observation and the action are those of each of `tiers`, end to end. The reward is the sum of theirs.

    `others` decide all the rest, if not the scenario's own controllers. `reward` maps a slot's outcome to a
    number, in place of the tier's own reward. `view_options` go to the tiers' views.
    """

    metadata = {"render_modes": list(rendering.MODES), "render_fps": 4}  # noqa: RUF012, as Gymnasium declares it

    def __init__(
        self,
        scenario: Source,
        overrides: Overrides = (),
        *,
        tiers: str | Iterable[str],
        others: Named | Iterable[Named] = (),
        reward: Callable[[Any], Any] | None = None,
        models: Models = (),
        render_mode: str | None = None,
        view_options: Mapping[str, Any] | None = None,
    ) -> None:
        self.scenario = scenario = load_with_models(scenario, overrides, models=models)
        if render_mode not in (None, *rendering.MODES):
            raise InputError(f"render_mode is {render_mode!r}, but should be {' or '.join(rendering.MODES)}.")
        self.render_mode, self.reward = render_mode, reward
        self.views: dict[str, View] = {}
        present = tiers_of(scenario)
        for name in [tiers] if isinstance(tiers, str) else tiers:
            if name not in present:
                raise InputError(f"{scenario.name} has no {name} tier, which this environment needs.")
            self.views[name] = present[name].view(scenario, **view_options or {})
        if not self.views:
            raise InputError(f"tiers is empty. Name at least one of {', '.join(present)}.")
        decided = {name for name, view in self.views.items() if view.decides_all}
        self._others = {name: spec for name, spec in choose(scenario, others).items() if name not in decided}
        self.one_slot = all(view.independent_slots for view in self.views.values())
        """Whether each slot is an episode."""
        # With a trace, an agent learns from the warm-up alone, since a run is judged on the slots after it.
        self._length = (scenario.warmup_slots if trace_keys(scenario) else 0) or scenario.slots
        self._playing = self._reusable = False

        self._first = EngineWorld(scenario, self.views, {}, FIRST_EPISODE).seen()
        self.batch_type: type[Batch] | None = None
        """Set where the equations can step this environment, in place of the engine."""
        if len(self.views) == 1 and not others and not render_mode:
            batch = present[next(iter(self.views))].batch
            self.batch_type = batch if batch and batch.fits(scenario) else None
        least = -LARGEST_FEATURE if any(view.signed_features for view in self.views.values()) else 0.0
        self.observation_space = Box(least, LARGEST_FEATURE, self._features(self._first).shape, np.float32)
        self._sizes = [prod(view.action_shape) for view in self.views.values()]
        self.action_space = Box(-1.0, 1.0, (sum(self._sizes),), np.float32)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Vector, dict[str, Any]]:
        super().reset(seed=seed)
        if seed is not None or not self._reusable:  # a new world for every one-slot episode would be slow
            self._world = self._new_world()
            self._observation = self._features(self._world.seen())
        self._playing, self._reusable = True, False
        return self._observation.copy(), {"slot": self._world.slot}

    def step(self, action: Vector) -> tuple[Vector, float, bool, bool, dict[str, Any]]:
        if not self._playing:
            raise gymnasium.error.ResetNeeded("Call reset() before step(), and after an episode has ended.")
        world = self._world
        outcomes = world.step(self._actions(action))
        self._observation = self._features(world.seen())
        over = world.slot >= self._length
        if over or (self.one_slot and not all(outcomes.values())):  # work outlasts the episode
            outcomes = {tier: outcomes[tier] + late for tier, late in world.finish().items()}
        else:
            self._reusable = self.one_slot
        self._playing = not (self.one_slot or over)

        reward, info = 0.0, {"slot": world.slot}
        for tier, view in self.views.items():
            reward_of = self.reward or view.reward
            reward += sum(float(reward_of(outcome)) for outcome in outcomes[tier] if view.counts(outcome))
            info |= view.info(outcomes[tier])
        return self._observation.copy(), reward, self.one_slot, over and not self.one_slot, info

    def render(self) -> Any:
        if self.render_mode is None:
            return None
        assert isinstance(self._world, EngineWorld)
        return rendering.MODES[self.render_mode](self._world.simulation.world)

    def new_batch(self, worlds: int | None, rng: np.random.Generator) -> Batch:
        """Fresh worlds that the equations step, where `batch_type` says that they can."""
        assert self.batch_type
        (first,) = self._first.values()
        return self.batch_type(replace(self.scenario, slots=self._length), first, worlds, _episode(rng))

    def _new_world(self) -> EngineWorld | EquationWorld:
        if self.batch_type:
            ((tier, view),) = self.views.items()
            return EquationWorld(tier, view, self.new_batch(None, self.np_random))
        others = prepare(self.scenario, self._others, []).controllers
        return EngineWorld(self.scenario, self.views, others, _episode(self.np_random))

    def _features(self, seen: ByTier) -> Vector:
        return flat_features(view.features(seen[tier]) for tier, view in self.views.items())

    def _actions(self, action: Vector) -> ByTier:
        rest, actions = shaped_action(action, sum(self._sizes)), {}
        for (tier, view), size in zip(self.views.items(), self._sizes, strict=True):
            actions[tier], rest = rest[:size].reshape(view.action_shape), rest[size:]
        return actions


def _episode(rng: np.random.Generator) -> int:
    return int(rng.integers(FIRST_EPISODE, 2**62))
