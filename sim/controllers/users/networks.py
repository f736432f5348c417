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
        """(b, users, n, outputs), if users chose nodes with the chances (b, users, n) and sent (b, users, 1)."""
        local, nothing = observation["local"][..., None], torch.zeros(1, 1)
        inputs = [_log(local), _log(observation["left"][..., None]).clamp(max=3), 4 * offloaded - 2]
        for name in ("upload", "compute"):
            # Tasks that would each take t alone take (Σ√t)² in all, if they share a node in the best way.
            root = (offloaded + 1e-4).sqrt() * observation[name].clamp(max=30).sqrt()
            others = (choice * root).sum(1, keepdim=True) - choice * root
            inputs += [_log(observation[name]) + 2, (others.clamp(min=0) + 0.5).log()]
        inputs += [
            observation.get(f"{name}_backlog", nothing)[:, None].log1p() for name in ("uplink", "server")
        ]
        inputs += [
            observation.get("local_backlog", nothing)[..., None].log1p(),
            observation.get("battery", nothing)[..., None],
        ]
        pairs = torch.stack(torch.broadcast_tensors(*inputs), -1)  # type: ignore[no-untyped-call]
        outputs: Tensor = self.layers(pairs.flatten(0, 2))[0].unflatten(0, pairs.shape[:3])
        return outputs


class TaskActor(Actor):
    """It starts from the nodes that are fastest for each task, sees how crowded they would be, and corrects that."""

    def __init__(self, learner: ActorCritic) -> None:
        super().__init__()
        self.pairs = PairNetwork(learner, learner.options.actor_layers, 2)

    def forward(self, observation: Observation) -> Tensor:
        scores = _first_scores(observation)
        correction, share = self.pairs(observation, scores.softmax(-1), torch.tensor([[[0.5]]])).unbind(-1)
        scores = scores + SHARPNESS * correction
        return torch.cat([scores, (scores.detach().softmax(-1) * share).sum(-1, keepdim=True)], -1)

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
        choice, offloaded = (action[..., :-1] + 1) / 2, (action[..., -1:] + 1) / 2
        at_nodes = self.pairs(observation, choice, offloaded)[..., 0].clamp(max=5).exp()
        return -(observation["local"] * (choice * at_nodes).sum(-1)).T[..., None]


class Baseline(TaskCritic):
    """The team's reward that is to be expected, whatever the action."""

    def __init__(self, learner: ActorCritic) -> None:
        super().__init__(learner)
        assert isinstance(learner.view, UsersView)
        self.unit_s = learner.view.unit_s

    def forward(self, observation: Observation, action: Tensor) -> Tensor:
        choice = _first_scores(observation).softmax(-1)
        usual = torch.cat([2 * choice - 1, torch.zeros_like(action[..., -1:])], -1)
        return self.unit_s * super().forward(observation, usual).mean(0, keepdim=True)


def _first_scores(observation: Observation) -> Tensor:
    waiting = sum(
        observation[name][:, None] for name in ("uplink_backlog", "server_backlog") if name in observation
    )
    return -SHARPNESS * _log(observation["upload"] + observation["compute"] + waiting)


def _log(time: Tensor) -> Tensor:
    return (time + 0.01).log()
