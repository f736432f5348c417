"""Many worlds as one Gymnasium vector environment."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode, SyncVectorEnv, VectorEnv
from gymnasium.vector.utils import batch_space

from sim.arrays import Bools, Floats
from sim.engine.batch import Batch
from sim.envs.single import TierEnv
from sim.envs.spaces import Vector, flat_features, shaped_action
from sim.errors import InputError

MOST_VALUES = 10**8
"""Of all worlds' actions together."""


def vector_env(make: Callable[..., TierEnv], num_envs: int, **arguments: Any) -> VectorEnv[Any, Any, Any]:
    """`num_envs` of `make(**arguments)`: in one batch where nothing waits, and otherwise in turn on the engine."""
    env = make(**arguments)
    assert env.action_space.shape
    if not 1 <= num_envs <= (most := MOST_VALUES // env.action_space.shape[0]):
        raise InputError(f"num_envs is {num_envs:,}, but should be from 1 to {most:,} for this scenario.")
    if env.batch_type:
        return BatchEnv(env, num_envs)
    loaded = arguments | {"scenario": env.scenario, "overrides": (), "models": ()}
    return SyncVectorEnv([partial(make, **loaded)] * num_envs, autoreset_mode=AutoresetMode.SAME_STEP)


class BatchEnv(VectorEnv[Vector, Vector, Any]):
    """Steps all worlds in one call of the physics. A world whose episode ends is reset in the same step."""

    metadata = {"autoreset_mode": AutoresetMode.SAME_STEP, "render_modes": []}  # noqa: RUF012

    def __init__(self, env: TierEnv, num_envs: int) -> None:
        self._env, self.num_envs = env, num_envs
        (self._view,) = env.views.values()
        self._batch: Batch | None = None
        self.single_observation_space, self.single_action_space = env.observation_space, env.action_space
        self.observation_space = batch_space(env.observation_space, num_envs)
        self.action_space = batch_space(env.action_space, num_envs)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Vector, dict[str, Any]]:
        super().reset(seed=seed)
        self._batch = self._env.new_batch(self.num_envs, self.np_random)
        return flat_features([self._view.features(self._batch.seen)], self.num_envs), {}

    def step(self, actions: Vector) -> tuple[Vector, Floats, Bools, Bools, dict[str, Any]]:
        batch, view, one_slot = self._batch, self._view, self._env.one_slot
        if batch is None:
            raise ResetNeeded("Call reset() before step().")
        shaped = shaped_action(actions, self.num_envs, *view.action_shape)
        outcome = batch.step(view.decision(shaped, batch.seen))
        rewards = np.where(view.counts(outcome), (self._env.reward or view.reward)(outcome), 0.0)
        observations = flat_features([view.features(batch.seen)], self.num_envs)
        terminated, truncated = np.full(self.num_envs, one_slot), (batch.slot == 0) & (not one_slot)
        info = {"final_obs": observations.copy(), "_final_obs": terminated | truncated}
        return observations, rewards, terminated, truncated, info
