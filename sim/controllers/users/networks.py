"""One actor and one critic for all tasks. Each applies one perceptron to every pair of a user and a node."""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import one_hot

from sim.arrays import Floats
from sim.control import UsersDecision, UsersObservation, UsersOutcome
from sim.control.users_view import UsersView, routed
from sim.control.view import unit_interval
from sim.controllers.learning.actor_critic import ActorCritic
from sim.controllers.learning.networks import Actor, Critic, Observation, Perceptrons
from sim.scenario import Scenario

INPUTS = 11
SHARPNESS = 4.0
"""Before any training, a node's score is this multiple of the logarithm of its speed for the task."""


class RoutesView(UsersView):
    """A user's action is a score for each node and the offloaded share. The rest gets the best values."""

    def __init__(self, scenario: Scenario) -> None:
        super().__init__(scenario)
        self.action_shape = len(self.agents), self.nodes + 1

    def decision(self, action: Floats, seen: UsersObservation) -> Any:
        rows = self.of_tasks(action, seen)
        return UsersDecision(*routed(rows[:, :-1], unit_interval(rows[:, -1]), seen))


class OwnCostView(RoutesView):
    def reward(self, outcome: UsersOutcome) -> Floats:
        """(users) The cost of each one's tasks, negated."""
        return -np.bincount(outcome.user, outcome.cost_s, len(self.agents)) / self.unit_s


class PairNetwork(torch.nn.Module):
    def __init__(self, learner: ActorCritic, layers: tuple[int, ...], outputs: int) -> None:
        super().__init__()
        options = learner.options
        self.layers = Perceptrons(
            1, (INPUTS, *layers, outputs), learner.rng, options.activation, options.bfloat16
        )

    def forward(self, observation: Observation, choice: Tensor, offloaded: Tensor) -> Tensor:
        """(b, users, n, outputs), if users chose nodes with these chances and sent them these shares."""
        own = {name: values[..., None] for name, values in observation.items()}
        upload, compute = (_crowded(observation[name], choice, offloaded) for name in ("upload", "compute"))
        local, remote = (1 - offloaded) * own["local"], offloaded * (upload + compute)
        nothing = torch.zeros(1, 1)
        times = local, remote, own["local"], own["left"].clamp(max=20), upload, observation["upload"], compute
        inputs = [*map(_log, times), 4 * offloaded - 2, _log(_waiting(observation) + 1)]
        inputs += [own.get("local_backlog", nothing).log1p(), own.get("battery", nothing)]
        pairs = torch.stack(torch.broadcast_tensors(*inputs), -1)  # type: ignore[no-untyped-call]
        outputs: Tensor = self.layers(pairs.flatten(0, 2))[0].unflatten(0, pairs.shape[:3])
        return outputs


class TaskActor(Actor):
    """It corrects a first guess: each task's fastest node, and the share with which both its parts end together."""

    def __init__(self, learner: ActorCritic) -> None:
        super().__init__()
        self.pairs = PairNetwork(learner, learner.options.actor_layers, 2)

    def forward(self, observation: Observation) -> Tensor:
        scores, odds = _first_guess(observation)
        to_score, to_odds = self.pairs(observation, scores.softmax(-1), odds.sigmoid()).unbind(-1)
        scores = scores + to_score
        return torch.cat([scores, (scores.detach().softmax(-1) * (odds + to_odds)).sum(-1, keepdim=True)], -1)

    def squash(self, logits: Tensor, observation: Observation) -> Tensor:
        """The best node gets 1 and the others −1, with the gradient of a softmax."""
        soft = logits[..., :-1].softmax(-1)
        choice = one_hot(soft.argmax(-1), soft.shape[-1]) + soft - soft.detach()
        return torch.cat([2 * choice - 1, (logits[..., -1:] / 2).tanh()], -1)

    def mask(self, observation: Observation) -> Tensor:
        return observation["local"][..., None] > 0


class TaskCritic(Critic):
    """Each user's cost, from its own action and the load that the others' actions put on its node."""

    def __init__(self, learner: ActorCritic) -> None:
        super().__init__()
        self.pairs = PairNetwork(learner, learner.options.critic_layers, 1)

    def forward(self, observation: Observation, action: Tensor) -> Tensor:
        return self.costs(observation, (action[..., :-1] + 1) / 2, (action[..., -1:] + 1) / 2)

    def costs(self, observation: Observation, choice: Tensor, offloaded: Tensor) -> Tensor:
        """(users, b, 1) Negated, as rewards are."""
        at_nodes = self.pairs(observation, choice, offloaded)[..., 0].clamp(max=5).exp()
        cost: Tensor = observation["local"] * (choice * at_nodes).sum(-1)
        return -cost.T[..., None]


class Baseline(TaskCritic):
    """The team's reward that is to be expected, whatever the action."""

    def __init__(self, learner: ActorCritic) -> None:
        super().__init__(learner)
        assert isinstance(learner.view, UsersView)
        self.unit_s = learner.view.unit_s

    def forward(self, observation: Observation, action: Tensor) -> Tensor:
        scores, odds = _first_guess(observation)
        return self.unit_s * self.costs(observation, scores.softmax(-1), odds.sigmoid()).mean(0, keepdim=True)


def _first_guess(observation: Observation) -> tuple[Tensor, Tensor]:
    """(b, users, n) Each node's score, and the log odds of the share to send it."""
    upload, compute, waiting = observation["upload"], observation["compute"], _waiting(observation)
    scores = -SHARPNESS * _log(upload + compute + waiting)
    choice, half = scores.softmax(-1), torch.tensor(0.5)
    remote = _crowded(upload, choice, half) + _crowded(compute, choice, half) + waiting
    return scores, _log(observation["local"][..., None]) - _log(remote)


def _crowded(alone: Tensor, choice: Tensor, offloaded: Tensor) -> Tensor:
    """(b, users, n) A whole task's time at a node that is divided as the roots of its tasks' times are."""
    root = (offloaded * alone.clamp(max=30) + 1e-6).sqrt()
    others = ((choice * root).sum(1, keepdim=True) - choice * root).clamp(min=0)
    crowded: Tensor = alone * (1 + others / root)
    return crowded


def _waiting(observation: Observation) -> Tensor:
    """(b, 1, n) The work at each node."""
    if "uplink_backlog" not in observation:
        return torch.zeros(1, 1, 1)
    return (observation["uplink_backlog"] + observation["server_backlog"])[:, None]


def _log(time: Tensor) -> Tensor:
    return (time + 0.01).log()
