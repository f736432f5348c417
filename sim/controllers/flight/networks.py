"""The networks that fly. They read pairs of a UAV and a node on the ground, so their weights fit any number of both."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from sim.control.flight_view import FlightView
from sim.controllers.learning.actor_critic import ActorCritic
from sim.controllers.learning.networks import Actor, Critic, Observation, Perceptrons
from sim.controllers.learning.objectives import Cost

SHARPNESS = 6.0
"""A UAV's share of a node goes as their distance to the minus this power."""
GAIN = 4.0
"""Lets the actor reach the top speed with scores of about 1."""
SUMMARY = 8
"""The numbers that the critic averages over the ground."""


class Pairs(NamedTuple):
    """Of n UAVs and g nodes on the ground, in b slots."""

    direction: Tensor
    """(b, n, g, 2) Towards the node. It shortens to nothing as the UAV comes overhead."""
    log_distance: Tensor
    """(b, n, g)"""
    height: Tensor
    """(b, n, 1)"""
    share: Tensor
    """(b, n, g) How far the node is this UAV's, from 0 to 1."""
    load: Tensor
    """(b, n, 1) The weight of a UAV's nodes, as ln(0.1 + its ratio to the mean)."""
    crowding: Tensor
    """(b, 1, g) The load of a node's UAV."""


class Survey(nn.Module):
    """Measures pairs in units of the altitude at which it was trained, since that is how far gains reach."""

    length_m: Tensor

    def __init__(self, view: FlightView) -> None:
        super().__init__()
        assert view.scenario.flight
        flight, self._unit_m = view.scenario.flight, view.unit_m
        self.register_buffer(
            "length_m", torch.tensor(max(flight.home_m[:, 2].mean(), self._unit_m / 100)).float()
        )

    def forward(self, uav: Tensor, observation: Observation) -> Pairs:
        scale, weight = self._unit_m / self.length_m, observation["weight"][:, None]
        offset = scale * (observation["ground"][:, None] - uav[:, :, None])
        log_distance = (offset.square().sum(-1) + 0.01).log() / 2
        share = (-SHARPNESS * log_distance - 100 * ~observation["alive"][..., None]).softmax(1)
        served = (share * weight).sum(2, keepdim=True)
        load = (0.1 + served / (served.mean(1, keepdim=True) + 1e-9)).log()
        direction = offset[..., :2] * (-log_distance).exp()[..., None]
        crowding = (share * load).sum(1, keepdim=True)
        return Pairs(direction, log_distance, scale * uav[..., 2:] - 1, share, load, crowding)


class FlightActor(Actor):
    """One actor for all UAVs. It scores each node, and flies along the sum of the scored directions."""

    def __init__(self, learner: ActorCritic) -> None:
        super().__init__()
        assert isinstance(learner.view, FlightView)
        self.survey, self._width = Survey(learner.view), learner.view.action_shape[1]
        self.score = _perceptron(learner, 7, *learner.options.actor_layers, 3)

    def forward(self, observation: Observation) -> Tensor:
        pairs, weight = self.survey(observation["uav"], observation), observation["weight"][:, None]
        waiting = observation["waiting"][:, None]
        of_uav = 2 * pairs.share - 1, pairs.load, pairs.crowding, pairs.height
        inputs = pairs.log_distance, *of_uav, weight - 1, waiting
        as_own, as_any, climb = _apply(self.score, *inputs).unbind(-1)
        # Means, over a UAV's own nodes and over all, keep their size in a larger world.
        own = weight * pairs.share / ((weight * pairs.share).sum(2, keepdim=True) + 0.5)
        score = own * as_own + weight / (weight.sum(2, keepdim=True) + 0.5) * as_any
        level = (score[..., None] * pairs.direction).sum(2)
        return GAIN * torch.cat([level, (own * climb).sum(2, keepdim=True)], -1)[..., : self._width]

    def squash(self, logits: Tensor, observation: Observation) -> Tensor:
        """Into the unit ball, in the same direction."""
        length = (logits.square().sum(-1, keepdim=True) + 1e-8).sqrt()
        return logits * length.tanh() / length


class Coverage(nn.Module):
    """One number for how the UAVs are placed: a perceptron over each node, averaged, and one over that mean."""

    def __init__(self, learner: ActorCritic) -> None:
        super().__init__()
        assert isinstance(learner.view, FlightView)
        self.survey, layers = Survey(learner.view), learner.options.critic_layers
        self.each = _perceptron(learner, 6, *layers, SUMMARY)
        self.whole = _perceptron(learner, SUMMARY, *layers[:1], 1)

    def forward(self, uav: Tensor, observation: Observation) -> Tensor:
        pairs, weight = self.survey(uav, observation), observation["weight"]
        nearest, height = ((pairs.share * values).sum(1) for values in (pairs.log_distance, pairs.height))
        crowding, waiting = pairs.crowding[:, 0], observation["waiting"]
        each = _apply(self.each, nearest, (-2 * nearest).exp(), crowding, height, weight - 1, waiting)
        summary = (weight[..., None] * each).sum(1) / (weight.sum(1, keepdim=True) + 1e-9)
        return summary[:, 0] + _apply(self.whole, *summary.unbind(-1))[:, 0]


class FlightCritic(Critic):
    """A slot's cost follows from where the UAVs are and how fast they fly; later costs, from where that leads."""

    def __init__(self, learner: ActorCritic, reads_action: bool) -> None:
        super().__init__()
        view = learner.view
        assert isinstance(view, FlightView) and view.scenario.flight
        flight = view.scenario.flight
        self._step = torch.tensor(flight.max_speed_m_per_s[:, None] * flight.slot_s / view.unit_m).float()
        self._box = torch.tensor(
            (np.array([flight.low_m, flight.high_m]) - view.origin_m) / view.unit_m
        ).float()
        self._objective = learner.objective
        self.now, self.later = Coverage(learner), Coverage(learner)
        self.energy = _perceptron(learner, 1, 16, 1) if reads_action else None

    def forward(self, observation: Observation, action: Tensor) -> Tensor:
        uav = observation["uav"]
        cost = self.now(uav, observation)
        if self.energy:
            action = nn.functional.pad(action, (0, 3 - action.shape[-1])) * observation["alive"][..., None]
            cost = cost + _apply(self.energy, 2 * action.square().sum(-1)).mean((1, 2))
            uav = (uav + self._step * action).clamp(*self._box)
        later, objective = self.later(uav, observation), self._objective
        if isinstance(objective, Cost):
            never_late, no_doubt = torch.tensor(-1.0), torch.zeros(())
            return objective.outputs(objective.usual_cost + cost, never_late, no_doubt, later)[None]
        value: Tensor = (later - cost)[None, :, None]
        return value


def _perceptron(learner: ActorCritic, *widths: int) -> Perceptrons:
    return Perceptrons(1, widths, learner.rng, learner.options.activation, learner.options.bfloat16)


def _apply(perceptron: Perceptrons, *inputs: Tensor) -> Tensor:
    """(..., outputs) From inputs that broadcast to one shape."""
    rows = torch.stack(torch.broadcast_tensors(*inputs), -1)  # type: ignore[no-untyped-call]
    outputs: Tensor = perceptron(rows.flatten(0, -2))[0].reshape(*rows.shape[:-1], -1)
    return outputs
