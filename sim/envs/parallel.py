"""A PettingZoo environment, with an agent for each row of the tiers' actions."""

from collections.abc import Mapping
from copy import copy
from typing import Any, ClassVar

import numpy as np
from gymnasium.spaces import Box
from pettingzoo import ParallelEnv

from sim.envs.single import TierEnv
from sim.envs.spaces import Vector
from sim.errors import InputError


class TierParallelEnv(ParallelEnv):  # type: ignore[misc]
    """`TierEnv`, whose arguments it takes, as several agents. With several tiers, each name begins with its tier's.

    As in the swarm paper, every agent sees the whole state and gets the same reward. A node that is down stays
    an agent, since it may return; its action then has no effect.
    """

    metadata: ClassVar[dict[str, Any]] = TierEnv.metadata | {"name": "uav_mec_sim_v0"}
    single: ClassVar[type[TierEnv]] = TierEnv

    def __init__(self, *arguments: Any, **named: Any) -> None:
        self._env = self.single(*arguments, **named)
        views, self.render_mode = self._env.views, self._env.render_mode
        self.action_spaces = {
            f"{tier}_{agent}" if len(views) > 1 else agent: Box(-1.0, 1.0, view.action_shape[1:], np.float32)
            for tier, view in views.items()
            for agent in view.agents
        }
        self.possible_agents = list(self.action_spaces)
        self.agents: list[str] = []
        self.state_space = self._env.observation_space
        self.observation_spaces = dict.fromkeys(self.possible_agents, self.state_space)

    def observation_space(self, agent: str) -> Any:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Box:
        return self.action_spaces[agent]

    def state(self) -> Vector:
        return self._state

    def render(self) -> Any:
        return self._env.render()

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Any], ...]:
        self._state, info = self._env.reset(seed=seed, options=options)
        self.agents = list(self.possible_agents)
        return self._for_each(self._state, info)

    def step(self, actions: Mapping[str, Vector]) -> tuple[dict[str, Any], ...]:
        for agent, space in self.action_spaces.items():
            if np.shape(actions.get(agent, ())) != space.shape:
                raise InputError(f"{agent} needs an action of the shape {space.shape}.")
        result = self._env.step(np.concatenate([actions[agent] for agent in self.possible_agents]))
        self._state, _, terminated, truncated, _ = result
        if terminated or truncated:
            self.agents = []
        return self._for_each(*result)

    def _for_each(self, *values: Any) -> tuple[dict[str, Any], ...]:
        return tuple({agent: copy(value) for agent in self.possible_agents} for value in values)
