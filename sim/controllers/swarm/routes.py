"""The networks of `gnn`. Each is a small perceptron that all routes share, so they fit any swarm."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from sim.control.swarm import SwarmObservation
from sim.control.swarm_view import SwarmView
from sim.control.view import Features
from sim.controllers.learning.actor_critic import ActorCritic
from sim.controllers.learning.networks import Critic, Observation, Perceptrons
from sim.controllers.learning.objectives import Cost
from sim.controllers.swarm.networks import SplitActor, shares
from sim.controllers.swarm.options import GnnOptions

TINY = 1e-6
POOLED = 2


class RouteView(SwarmView):
    """Work in mean tasks and time in latency limits, so that a swarm looks the same at any scale."""

    def features(self, seen: SwarmObservation) -> Features:
        mean_bits, limit_s = np.maximum(seen.task_bits.mean(-1, keepdims=True), 1.0), seen.latency_limit_s
        link_time = seen.link_s_per_bit * mean_bits[..., None] / limit_s
        return {
            "task": seen.task_bits / mean_bits,
            "speed": seen.cpu_bits_per_s * limit_s / mean_bits,
            "energy": seen.cpu_j_per_bit * mean_bits,
            "wait": seen.backlog_bits / seen.cpu_bits_per_s / limit_s,
            "in_range": np.broadcast_to(seen.in_range, link_time.shape),
            "link_time": link_time,
            "link_wait": np.broadcast_to(
                seen.link_backlog_bits * seen.link_s_per_bit / limit_s, link_time.shape
            ),
            "slot": np.full(mean_bits.shape, seen.slot_s / limit_s),
        }


class Forecast(NamedTuple):
    """What a split leads to on each route, roughly. Times are in latency limits."""

    share: Tensor
    flow: Tensor
    load: Tensor
    """Its receiver's."""
    arrival: Tensor
    time: Tensor
    part: Tensor
    """Its part of the swarm's work."""


class Routes:
    """The routes of a batch of swarms that have a task to carry, in one list."""

    def __init__(self, observation: Observation, waits: bool) -> None:
        tasks, self.waits = observation["task"], waits
        self.swarms, self.uavs = tasks.shape
        self.index = (observation["in_range"] & (tasks > 0)[..., None]).nonzero(as_tuple=True)
        swarm, sender, receiver = self.index
        self.swarm, self.sender, self.receiver = (
            swarm,
            swarm * self.uavs + sender,
            swarm * self.uavs + receiver,
        )
        self.own = (sender == receiver).float()
        self.task, self.total = tasks[swarm, sender], tasks.sum(1)[swarm]
        self.speed, self.energy = (
            observation["speed"][swarm, receiver],
            observation["energy"][swarm, receiver],
        )
        self.wait = observation["wait"][swarm, receiver]
        self.link_time = observation["link_time"][self.index]
        self.link_wait = observation["link_wait"][self.index]
        self.slot = observation["slot"][swarm, 0]

    def sum_by(self, group: Tensor, values: Tensor) -> Tensor:
        """For each route, the sum over the routes that have the same sender, receiver or swarm."""
        sums = values.new_zeros(*values.shape[:-1], self.swarms * self.uavs).index_add(-1, group, values)
        return sums.index_select(-1, group)

    def pool(self, values: Tensor) -> Tensor:
        """(..., b) The sum over each swarm's routes."""
        return values.new_zeros(*values.shape[:-1], self.swarms).index_add(-1, self.swarm, values)

    def forecast(self, share: Tensor) -> Forecast:
        """Where pieces wait, each is taken to wait for the backlog and for half of the others."""
        flow = share * self.task + TINY**2
        load, arrival = self.sum_by(self.receiver, flow), torch.addcmul(self.link_wait, flow, self.link_time)
        start = (
            torch.maximum(arrival, self.wait + (load - flow) / (2 * self.speed)) if self.waits else arrival
        )
        return Forecast(share, flow, load, arrival, start + flow / self.speed, flow / self.total)

    def queue_features(self, split: Forecast) -> list[Tensor]:
        """What makes the forecast wrong, as shares of the route's time; and how full its receiver's slot gets."""
        work = split.load / self.speed
        kept = self.sum_by(self.receiver, split.flow * self.own) / self.speed
        fill = (self.wait + work) / self.slot
        times = torch.stack([split.arrival, self.wait, kept]) / (split.time + TINY)
        return [
            *times.clamp(max=3),
            2 * (work / self.slot).clamp(max=2) - 1,
            (4 * (fill - 1)).tanh(),
            self.own,
        ]


class RouteActor(SplitActor):
    """Starts from the quickest split, and mends each route's logit in a few rounds."""

    def __init__(self, learner: ActorCritic) -> None:
        super().__init__()
        options, self.waits = learner.options, learner.scenario.queueing != "none"
        assert isinstance(options, GnnOptions)
        widths = (8 + POOLED + 6 * self.waits, *options.actor_layers, 1 + POOLED)
        self.rounds = nn.ModuleList(
            Perceptrons(1, widths, learner.rng, options.activation) for _ in range(options.rounds)
        )

    def forward(self, observation: Observation) -> Tensor:
        routes = Routes(observation, self.waits)
        logit = -(routes.link_time + 1 / routes.speed).log()
        pooled = torch.zeros(POOLED, len(logit))
        for perceptron in self.rounds:
            odds = logit.clamp(-30, 30).exp()
            split = routes.forecast(odds / routes.sum_by(routes.sender, odds))
            price = (routes.energy * split.load).log()
            time = split.time + (split.load / (2 * routes.speed) if self.waits else 0)
            own = torch.stack([price, (time + TINY).log()])
            usual = routes.sum_by(routes.sender, own * split.share)
            mean_price, latency = routes.sum_by(routes.swarm, torch.stack([price, split.time]) * split.part)
            inputs = [
                *(2 * (own - usual)),
                2 * (usual[0] - mean_price),
                usual[1],
                2 * split.share,
                2 * split.flow / split.load,
                (8 * latency.log()).asinh(),
                split.flow / routes.speed / (split.time + TINY),
                *pooled,
            ]
            inputs += routes.queue_features(split) if self.waits else []
            outputs = perceptron(torch.stack(inputs).T)[0].T
            logit = logit + outputs[0]
            pooled = routes.sum_by(routes.swarm, 4 * outputs[1:] * split.part)
        return torch.zeros(observation["in_range"].shape).index_put(routes.index, logit)


class RouteCritic(Critic):
    """Sums each route's energy and time over the swarm, with corrections that it learns from the outcomes."""

    def __init__(self, learner: ActorCritic) -> None:
        super().__init__()
        options, self.waits = learner.options, learner.scenario.queueing != "none"
        assert isinstance(learner.objective, Cost)
        self.objective = learner.objective
        widths = (5 + 7 * self.waits, *options.critic_layers, 4)
        self.perceptron = Perceptrons(1, widths, learner.rng, options.activation)

    def forward(self, observation: Observation, action: Tensor) -> Tensor:
        routes = Routes(observation, self.waits)
        split = routes.forecast(shares(action[routes.index]))
        energy = routes.energy * split.load
        inputs = [
            (energy / routes.sum_by(routes.swarm, energy * split.part)).log(),
            (split.time + 0.01).log(),
            2 * split.flow / split.load,
            split.flow / routes.speed / (split.time + TINY),
            (split.load / routes.total).sqrt(),
        ]
        if self.waits:
            leftover = (routes.wait + split.load / routes.speed - routes.slot).relu()
            inputs += [*routes.queue_features(split), (4 * leftover).log1p()]
        outputs = self.perceptron(torch.stack(inputs).T)[0].T
        terms = torch.stack(
            [
                energy * outputs[0].exp(),
                split.time * outputs[1].exp(),
                outputs[2] / 8,
                outputs[3] * (leftover if self.waits else 0),
            ]
        )
        energy, latency, doubt, later = routes.pool(terms * split.part)
        return self.objective.outputs((energy + TINY).log(), (latency + TINY).log(), doubt, later)[None]
