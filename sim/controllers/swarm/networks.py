"""The networks of `maddpg`, `ddpg` and `ppo`: an actor for each UAV, and three kinds of critic."""

from collections.abc import Sequence

import torch
from torch import Tensor

from sim.controllers.learning.actor_critic import ActorCritic
from sim.controllers.learning.networks import (
    Actor,
    Batch,
    Critic,
    Network,
    Observation,
    Perceptrons,
    Standardise,
)

LEAST_TASK = 1e-9


class Observer(Network):
    """Perceptrons that all read one observation (swarm paper, eq. 22), and `extra` inputs after it."""

    def __init__(self, learner: ActorCritic, count: int, extra: int, layers: Sequence[int]) -> None:
        super().__init__()
        scenario, options = learner.scenario, learner.options
        self.waits, self.changing = scenario.queueing != "none", scenario.changing
        width = 1 + scenario.uavs.count * (1 + self.waits + 2 * self.changing)
        self.standardise = Standardise(width)
        self.perceptrons = Perceptrons(
            count, (width + extra, *layers), learner.rng, options.activation, options.bfloat16
        )

    def describe(self, observation: Observation) -> Tensor:
        """(b, width) Logarithms and ratios, which vary alike in a world ten times the size."""
        mean = mean_task(observation)
        parts = [mean.log(), observation["task"] / mean]
        if self.waits:
            parts.append(observation["wait"].log1p())
        if self.changing:
            parts += [observation["alive"], observation["reach"].log() / 2]
        return torch.cat(parts, 1)

    def calibrate(self, first: Batch) -> None:
        self.standardise.calibrate(self.describe(first.observation))

    def read(self, observation: Observation, *extra: Tensor) -> Tensor:
        """(count, b, outputs)"""
        inputs = self.standardise(self.describe(observation))
        if extra:
            inputs = torch.cat([inputs.expand(*extra[0].shape[:-1], -1), *extra], -1)
        outputs: Tensor = self.perceptrons(inputs)
        return outputs


class SplitActor(Actor):
    """Its shares are a softmax over the UAVs in range, which meets C1 and C2 (eq. 19) whatever the logits."""

    def mask(self, observation: Observation) -> Tensor:
        return observation["in_range"]

    def squash(self, logits: Tensor, observation: Observation) -> Tensor:
        allowed = torch.where(self.mask(observation), logits, -1e9)
        # The axes are moved, since torch is slow over a short last axis.
        return 2 * allowed.movedim(0, -1).softmax(1).movedim(-1, 0) - 1


class Actors(Observer, SplitActor):
    """Each UAV's perceptron gives its own row of the split (eq. 23)."""

    def __init__(self, learner: ActorCritic) -> None:
        uavs = learner.scenario.uavs.count
        super().__init__(learner, uavs, 0, (*learner.options.actor_layers, uavs))

    def forward(self, observation: Observation) -> Tensor:
        return self.read(observation).transpose(0, 1)


class Baselines(Observer, Critic):
    """A critic for each UAV, which reads no action."""

    def __init__(self, learner: ActorCritic, count: int, extra: int = 0) -> None:
        super().__init__(learner, count, extra, (*learner.options.critic_layers, learner.objective.width))

    def forward(self, observation: Observation, action: Tensor) -> Tensor:
        return self.read(observation)


class CentralCritics(Baselines):
    """Critics that read the whole split: its shares, or else what they make of each CPU's load."""

    def __init__(self, learner: ActorCritic, count: int, loads: bool) -> None:
        uavs = learner.scenario.uavs.count
        super().__init__(learner, count, uavs * (3 if loads else uavs))
        self.loads = loads

    def forward(self, observation: Observation, action: Tensor) -> Tensor:
        if not self.loads:
            return self.read(observation, shares(action).flatten(-2))
        flows = relative_flows(observation, action)
        # The factors and offsets bring each input to about ±1.
        loads, squares, kept = flows.sum(-2), flows.square().sum(-2), flows.diagonal(0, -2, -1)
        return self.read(observation, 2 * loads - 2, 4 * squares - 1, 4 * kept - 1)


class OwnCritics(Baselines):
    """A critic for each UAV, which reads that UAV's row of the split: its shares, or else its pieces."""

    def __init__(self, learner: ActorCritic, loads: bool) -> None:
        uavs = learner.scenario.uavs.count
        super().__init__(learner, uavs, uavs * (2 if loads else 1))
        self.loads = loads

    def forward(self, observation: Observation, action: Tensor) -> Tensor:
        if not self.loads:
            return self.read(observation, shares(action).transpose(0, 1))
        flows = relative_flows(observation, action).transpose(0, 1)
        return self.read(observation, 4 * flows - 0.5, 4 * flows.square())


def shares(action: Tensor) -> Tensor:
    return (action + 1) / 2


def mean_task(observation: Observation) -> Tensor:
    """(b, 1) Never 0, so that a slot without tasks divides by it safely."""
    return observation["task"].mean(-1, keepdim=True).clamp(min=LEAST_TASK)


def relative_flows(observation: Observation, action: Tensor) -> Tensor:
    """(..., b, n, n) What each UAV hands to each, in mean tasks."""
    return shares(action) * (observation["task"] / mean_task(observation))[..., None]
