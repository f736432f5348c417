"""What MADDPG, DDPG and PPO have in common: an actor, a critic, and an optimiser for each."""

import math
from abc import abstractmethod

import torch
from torch import Tensor, nn
from torch.optim import Adam

from sim.control.training import Step
from sim.controllers.learning.learner import TorchLearner
from sim.controllers.learning.networks import Critic, Observation
from sim.controllers.learning.objectives import Cost, Objective, Reward
from sim.controllers.learning.options import ActorCriticOptions

BETAS = (0.9, 0.99)


class ActorCritic(TorchLearner):
    """An algorithm adds `update`. A tier's controller adds `new_actor` and `new_critic`."""

    options: ActorCriticOptions

    @abstractmethod
    def new_critic(self) -> Critic:
        """An untrained critic with `self.objective.width` outputs."""

    def set_up(self) -> None:
        options, independent = self.options, self.view.independent_slots
        self.discount = options.discount if options.always_bootstrap or not independent else 0.0
        margin = options.margin if independent else options.engine_margin
        self.objective: Objective = Cost(options, margin) if options.objective == "cost" else Reward()
        self.critic = self.new_critic()
        self.actor_optimiser = Adam(self.actor.parameters(), betas=BETAS, fused=True)
        self.critic_optimiser = Adam(self.critic.parameters(), betas=BETAS, fused=True)

    def step_actor(self, loss: Tensor, step: Step, share: float = 1.0) -> None:
        self._descend(self.actor_optimiser, loss, share * self.options.actor_learning_rate, step)

    def step_critic(self, loss: Tensor, step: Step) -> None:
        self._descend(self.critic_optimiser, loss, self.options.critic_learning_rate, step)

    def logit_penalty(self, logits: Tensor, observation: Observation) -> Tensor | float:
        """Keeps the logits from growing until the action no longer answers to them, and no gradient is left."""
        if not self.options.logit_penalty:
            return 0.0
        squares = (logits * self.actor.mask(observation)).square()
        return self.options.logit_penalty * squares.mean((0, 2)).sum()

    def _descend(self, optimiser: Adam, loss: Tensor, first_rate: float, step: Step) -> None:
        """One step, at a rate that falls along a cosine. No other network's gradients are computed."""
        (group,), final = optimiser.param_groups, self.options.final_rate_share
        group["lr"] = first_rate * (final + (1 - final) * (1 + math.cos(math.pi * step.done)) / 2)
        for weight, gradient in zip(group["params"], torch.autograd.grad(loss, group["params"]), strict=True):
            weight.grad = gradient.contiguous()
        if self.options.max_gradient_norm:
            nn.utils.clip_grad_norm_(group["params"], self.options.max_gradient_norm)
        optimiser.step()
