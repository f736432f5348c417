"""What a critic predicts about a slot, and how good a prediction says that the slot is."""

from abc import ABC, abstractmethod
from typing import ClassVar

import torch
from torch import Tensor
from torch.nn.functional import mse_loss, smooth_l1_loss, softplus

from sim.controllers.learning.networks import Batch, Network
from sim.controllers.learning.options import ActorCriticOptions


class Objective(Network, ABC):
    """Outputs are (critics, b, width), and values (critics, b). A first axis of 1 stands for all critics."""

    width: ClassVar[int]

    @abstractmethod
    def target(self, batch: Batch, later: Tensor) -> Tensor:
        """The right outputs, given the discounted value of the next slot."""

    @abstractmethod
    def value(self, outputs: Tensor) -> Tensor:
        """What the actors maximise."""

    @abstractmethod
    def loss(self, outputs: Tensor, target: Tensor) -> Tensor:
        """The sum of the critics' losses."""


class Reward(Objective):
    """The usual one: a single output, which is the discounted sum of the rewards."""

    width = 1

    def target(self, batch: Batch, later: Tensor) -> Tensor:
        return (_by_critic(batch.reward) + later)[..., None]

    def value(self, outputs: Tensor) -> Tensor:
        return outputs[..., 0]

    def loss(self, outputs: Tensor, target: Tensor) -> Tensor:
        return mse_loss(outputs, target.expand_as(outputs)) * len(outputs)


class Cost(Objective):
    """Four outputs: the cost, the lateness, the error of that lateness, and the value of later slots.

    A reward jumps at the limit, right where the optimum lies, and a network that smooths the jump points the
    wrong way. These outputs are smooth, and the bend at the limit is applied to them afterwards. It is the
    wider the less sure the critic is, so the actors keep their distance in slots that are hard to foresee.
    """

    width = 4
    SCALES = torch.tensor([4.0, 4.0, 8.0, 0.3])
    """Bring the outputs to about 1, where a network is most precise."""
    OUTLIER = 0.1
    """Errors past this count in proportion, not squared, so that a few very late slots do not drown the rest."""
    usual_cost: Tensor

    def __init__(self, options: ActorCriticOptions, margin: float) -> None:
        super().__init__()
        self.options, self.margin = options, margin
        self.register_buffer("usual_cost", torch.zeros(()))

    def calibrate(self, first: Batch) -> None:
        self.usual_cost = first.cost.mean()

    def outputs(self, cost: Tensor, lateness: Tensor, doubt: Tensor, later: Tensor) -> Tensor:
        """The four as a critic gives them."""
        parts = torch.broadcast_tensors(cost - self.usual_cost, lateness, doubt, later)  # type: ignore[no-untyped-call]
        return self.SCALES * torch.stack(parts, -1)

    def target(self, batch: Batch, later: Tensor) -> Tensor:
        return self.outputs(_by_critic(batch.cost), _by_critic(batch.lateness), torch.zeros(()), later)

    def value(self, outputs: Tensor) -> Tensor:
        cost, lateness, doubt, later = (outputs / self.SCALES).unbind(-1)
        bend = self.options.softness + self.options.caution * doubt.detach().clamp(min=0)
        excess = bend * softplus((lateness + self.margin) / bend)
        value: Tensor = later - cost - self.options.penalty * excess
        return value

    def loss(self, outputs: Tensor, target: Tensor) -> Tensor:
        target = target.expand_as(outputs).clone()
        target[..., 2] = (outputs.detach() - target)[..., 1].abs() * (self.SCALES[2] / self.SCALES[1])
        return smooth_l1_loss(outputs, target, beta=self.OUTLIER) * len(outputs)


def _by_critic(measured: Tensor) -> Tensor:
    """(1, b) for what all agents share, or (agents, b)."""
    return measured.reshape(len(measured), -1).T
