"""One policy for any swarm: a graph network, trained by MADDPG on random swarms."""

from typing import Any

import torch
from torch import Tensor

from sim.control import SwarmController
from sim.control.training import HELD_OUT_EPISODE
from sim.controllers.learning.maddpg import Maddpg
from sim.controllers.learning.networks import Observation
from sim.controllers.learning.objectives import Cost
from sim.controllers.swarm.options import GnnOptions
from sim.controllers.swarm.random_swarms import random_swarm
from sim.controllers.swarm.route_networks import RouteActor, RouteCritic
from sim.controllers.swarm.routes import RouteView
from sim.scenario import Scenario

SLACKS = (1.1, 2.2)
"""Training meets limits from barely meetable to loose."""
HELD_OUT_SLACK = 1.8


class Gnn(Maddpg, SwarmController):
    """Of the scenario, only the queueing and the seed shape its policy."""

    options_type = GnnOptions
    options: GnnOptions
    view_type = RouteView
    any_world = True

    def new_actor(self) -> RouteActor:
        return RouteActor(self.options, self.scenario.queueing != "none", self.rng)

    def new_critic(self) -> RouteCritic:
        assert isinstance(self.objective, Cost)
        return RouteCritic(self.options, self.scenario.queueing != "none", self.rng, self.objective)

    def fits(self) -> dict[str, Any]:
        return {"queueing": self.scenario.queueing}

    def training_world(self, scenario: Scenario, episode: int) -> Scenario:
        rng = scenario.rng("random swarm", episode)
        slack = HELD_OUT_SLACK if episode == HELD_OUT_EPISODE else rng.uniform(*SLACKS)
        return random_swarm(scenario, self.options.training_uavs, slack, rng)

    def next_value(self, observation: Observation) -> Tensor:
        """Less its value with empty queues: no split changes that, and its luck would drown what a split does."""
        queued = observation["wait"].any(1)
        found = {name: feature[queued] for name, feature in observation.items()}
        empty = {name: torch.zeros_like(found[name]) for name in ("wait", "link_wait")}
        value = torch.zeros(1, len(queued))
        if queued.any():
            value[:, queued] = super().next_value(found) - super().next_value(found | empty)
        return value
