"""MADDPG: centralised training, decentralised execution. Lines and equations are the swarm paper's."""

from copy import deepcopy

import torch
from torch import Tensor

from sim.control.training import Step
from sim.controllers.learning.actor_critic import ActorCritic
from sim.controllers.learning.networks import Batch, Observation, soft_update
from sim.controllers.learning.options import MaddpgOptions
from sim.controllers.learning.replay import ReplayBuffer


class Maddpg(ActorCritic):
    """Each agent's actor climbs a critic that sees the actions of all (Algorithm 1)."""

    options_type = MaddpgOptions
    options: MaddpgOptions

    def set_up(self) -> None:
        super().set_up()  # line 1
        self.target_actor, self.target_critic = deepcopy(self.actor), deepcopy(self.critic)  # line 2
        self.replay = ReplayBuffer(self.options.buffer)  # line 3

    def update(self, rollout: Batch, step: Step) -> None:
        """Lines 11 to 19, for all agents at once. Lines 8 to 10 made the rollout."""
        self.replay.add(rollout)  # line 11
        batch = self.replay.sample(self.options.batch, step.rng)  # line 14
        observation = batch.observation

        later = self.discount * self.next_value(batch.next_observation) if self.discount else torch.zeros(())
        target = self.objective.target(batch, later)  # eq. 31
        self.step_critic(self.objective.loss(self.critic(observation, batch.action), target), step)  # eq. 30

        logits = self.actor(observation)
        action = self.actor.squash(logits, observation)
        if self.options.critics == "per_agent":
            # Critic i judges agent i's new action among the replayed ones.
            own = torch.eye(action.shape[1], dtype=torch.bool)[:, None, :, None]
            action = torch.where(own, action, batch.action)
        value = self.objective.value(self.critic(observation, action)).mean(1).sum()
        self.step_actor(self.logit_penalty(logits, observation) - value, step)  # eq. 29

        if self.discount:
            soft_update(self.target_actor, self.actor, self.options.soft_update)  # eq. 32
            soft_update(self.target_critic, self.critic, self.options.soft_update)

    @torch.no_grad()
    def next_value(self, observation: Observation) -> Tensor:
        """(critics, b) What the target networks expect from this observation on."""
        return self.objective.value(self.target_critic(observation, self.target_actor.act(observation)))
