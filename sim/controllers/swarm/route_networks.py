"""The networks of `gnn`. Each is a small perceptron that all routes share, so they fit any swarm."""

import numpy as np
import torch
from torch import Tensor, nn

from sim.controllers.learning.networks import Critic, Observation, Perceptrons
from sim.controllers.learning.objectives import Cost
from sim.controllers.swarm.networks import SplitActor, shares
from sim.controllers.swarm.options import GnnOptions
from sim.controllers.swarm.routes import QUEUE_FEATURES, TINY, Forecast, RouteBatch

POOLED = 2
"""How many numbers each round passes on to the next about the whole swarm."""


class RouteActor(SplitActor):
    """Starts from the quickest split, and mends each route's logit in a few rounds."""

    def __init__(self, options: GnnOptions, waits: bool, rng: np.random.Generator) -> None:
        super().__init__()
        self.waits = waits
        widths = (9 + POOLED + QUEUE_FEATURES * waits, *options.actor_layers, 1 + POOLED)
        self.rounds = nn.ModuleList(
            Perceptrons(1, widths, rng, options.activation) for _ in range(options.rounds)
        )

    def forward(self, observation: Observation) -> Tensor:
        routes = RouteBatch(observation, self.waits)
        logit = -(routes.link_time + 1 / routes.speed).log()
        change, pooled = torch.zeros(len(logit)), torch.zeros(POOLED, len(logit))
        for perceptron in self.rounds:
            odds = logit.clamp(-30, 30).exp()
            split = routes.forecast(odds / routes.sum_by(routes.sender, odds))
            outputs = perceptron(torch.stack([*self.describe(routes, split), change, *pooled]).T)[0].T
            logit = logit + outputs[0]
            change = (outputs[0] - routes.sum_by(routes.sender, outputs[0] * split.share)).asinh()
            pooled = routes.sum_by(routes.swarm, 4 * outputs[1:] * split.part).asinh()
        return torch.zeros(observation["in_range"].shape).index_put(routes.index, logit)

    def describe(self, routes: RouteBatch, split: Forecast) -> list[Tensor]:
        """What one more bit would cost on a route, in energy and in time, beside its sender's other routes."""
        holds_up_others = split.load / (2 * routes.speed) if self.waits else 0
        delay = split.time + holds_up_others
        prices = torch.stack([routes.energy * split.load, delay + TINY]).log()
        senders = routes.sum_by(routes.sender, prices * split.share)
        swarms, latency = routes.sum_by(routes.swarm, torch.stack([prices[0], split.time]) * split.part)
        return [
            *(2 * (prices - senders)),
            2 * (senders[0] - swarms),
            senders[1],
            2 * split.share,
            2 * split.flow / split.load,
            (8 * latency.log()).asinh(),
            split.flow / routes.speed / (split.time + TINY),
            *(routes.queue_features(split) if self.waits else ()),
        ]


class RouteCritic(Critic):
    """Sums each route's forecast energy and time over the swarm, with corrections that it learns from outcomes."""

    def __init__(self, options: GnnOptions, waits: bool, rng: np.random.Generator, objective: Cost) -> None:
        super().__init__()
        self.waits, self.objective = waits, objective
        widths = (5 + (1 + QUEUE_FEATURES) * waits, *options.critic_layers, objective.width)
        self.perceptron = Perceptrons(1, widths, rng, options.activation)

    def forward(self, observation: Observation, action: Tensor) -> Tensor:
        routes = RouteBatch(observation, self.waits)
        split = routes.forecast(shares(action[routes.index]))
        energy, leftover = routes.energy * split.load, routes.leftover(split).relu() * self.waits
        inputs = [
            (energy / routes.sum_by(routes.swarm, energy * split.part)).log(),
            (split.time + 0.01).log(),
            2 * split.flow / split.load,
            split.flow / routes.speed / (split.time + TINY),
            (split.load / routes.total).sqrt(),
        ]
        if self.waits:
            inputs += [*routes.queue_features(split), (4 * leftover).log1p()]
        on_energy, on_time, doubt, later = self.perceptron(torch.stack(inputs).T)[0].T
        terms = torch.stack(
            [energy * on_energy.exp(), split.time * on_time.exp(), doubt / 8, later * leftover]
        )
        energy, latency, doubt, later = routes.pool(terms * split.part)
        return self.objective.outputs((energy + TINY).log(), (latency + TINY).log(), doubt, later)[None]
