"""The swarm as an agent for each UAV."""

from collections.abc import Iterable, Mapping
from copy import copy
from typing import Any, ClassVar

import numpy as np
from gymnasium.spaces import Box
from pettingzoo import ParallelEnv

from sim.envs.episodes import Vector
from sim.envs.swarm import SwarmEnv
from sim.errors import InputError
from sim.scenario import Source


class SwarmParallelEnv(ParallelEnv):  # type: ignore[misc]
    """`SwarmEnv`, whose arguments it takes, with each UAV choosing its own row of the split.

    As in the swarm paper, every agent sees the whole state and gets the same reward. A UAV that is down stays
    an agent, since it may return; its action then has no effect.
    """

    metadata: ClassVar[dict[str, Any]] = {"name": "uav_swarm_v0", "render_modes": []}
    render_mode = None

    def __init__(self, scenario: Source, overrides: Iterable[str] = (), **options: Any) -> None:
        self._swarm = SwarmEnv(scenario, overrides, **options)
        count = self._swarm.scenario.uavs.count
        self.possible_agents = [f"uav_{uav}" for uav in range(count)]
        self.agents: list[str] = []
        self.state_space = self._swarm.observation_space
        self.observation_spaces = dict.fromkeys(self.possible_agents, self.state_space)
        self.action_spaces = {agent: Box(-1.0, 1.0, (count,), np.float32) for agent in self.possible_agents}

    def observation_space(self, agent: str) -> Any:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Box:
        return self.action_spaces[agent]

    def state(self) -> Vector:
        return self._state

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Any], ...]:
        self._state, info = self._swarm.reset(seed=seed, options=options)
        self.agents = list(self.possible_agents)
        return self._for_each(self._state, info)

    def step(self, actions: Mapping[str, Vector]) -> tuple[dict[str, Any], ...]:
        for agent, space in self.action_spaces.items():
            if np.shape(actions.get(agent, ())) != space.shape:
                raise InputError(f"{agent} needs an action of the shape {space.shape}.")
        result = self._swarm.step(np.concatenate([actions[agent] for agent in self.possible_agents]))
        self._state, _, terminated, truncated, _ = result
        if terminated or truncated:
            self.agents = []
        return self._for_each(*result)

    def _for_each(self, *values: Any) -> tuple[dict[str, Any], ...]:
        return tuple({agent: copy(value) for agent in self.possible_agents} for value in values)
