"""DDPG (Lillicrap et al., 2016), with an independent learner for each agent, as in the swarm paper's section 5.3."""

from copy import deepcopy

import torch

from sim.control.training import Step
from sim.controllers.learning.actor_critic import ActorCritic
from sim.controllers.learning.networks import Batch, soft_update
from sim.controllers.learning.options import ReplayOptions
from sim.controllers.learning.replay import ReplayBuffer


class Ddpg(ActorCritic):
    """Each agent's actor climbs a critic of its own, which must read that agent's action alone."""

    options_type = ReplayOptions
    options: ReplayOptions

    def set_up(self) -> None:
        super().set_up()
        self.replay = ReplayBuffer(self.options.buffer)
        self.target_actor, self.target_critic = deepcopy(self.actor), deepcopy(self.critic)

    def update(self, rollout: Batch, step: Step) -> None:
        self.replay.add(rollout)
        batch = self.replay.sample(self.options.batch, step.rng)

        # Each critic learns the outcome, plus what its target expects of the next slot.
        later = torch.zeros(())
        if self.discount:
            with torch.no_grad():
                next_action = self.target_actor.act(batch.next_observation)
                expected = self.target_critic(batch.next_observation, next_action)
                later = self.discount * self.objective.value(expected)
        outputs = self.critic(batch.observation, batch.action)
        self.step_critic(self.objective.loss(outputs, self.objective.target(batch, later)), step)

        # Each actor follows its critic's gradient.
        logits = self.actor(batch.observation)
        outputs = self.critic(batch.observation, self.actor.squash(logits, batch.observation))
        penalty = self.logit_penalty(logits, batch.observation)
        self.step_actor(penalty - self.objective.value(outputs).mean(1).sum(), step)

        if self.discount:
            for target, network in ((self.target_actor, self.actor), (self.target_critic, self.critic)):
                soft_update(target, network, self.options.soft_update)
