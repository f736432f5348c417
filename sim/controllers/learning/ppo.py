"""PPO (Schulman et al., 2017), with an independent learner for each agent, as in the swarm paper's section 5.3."""

import torch
from torch import Tensor

from sim.control.training import Rollout, Step
from sim.controllers.learning.actor_critic import ActorCritic
from sim.controllers.learning.networks import Batch, Observation
from sim.controllers.learning.options import PpoOptions


class Ppo(ActorCritic):
    """Each agent draws Gaussian logits around its actor's, and makes the draws that did well more likely.

    The critic is a baseline, and must not read the action.
    """

    options_type = PpoOptions
    options: PpoOptions

    def update(self, rollout: Batch, step: Step) -> None:
        noise, size = self.noise(step), self.options.batch
        with torch.no_grad():
            drawn = self.actor(rollout.observation) + noise * rollout.noise
            old = self.log_density(rollout.noise, rollout.observation)
            target = self.target(rollout)
            advantage = self.objective.value(target) - self.value(rollout.observation, rollout.action)
            advantage -= advantage.mean(1, keepdim=True)
            advantage /= advantage.std(1, correction=0, keepdim=True) + 1e-8

        for _ in range(self.options.epochs):
            for rows in (slice(start, start + size) for start in range(0, len(rollout), size)):
                batch = Rollout.of({name: column[rows] for name, column in rollout.columns().items()})
                logits = self.actor(batch.observation)
                new = self.log_density((drawn[rows] - logits) / noise, batch.observation)
                surrogate = self.surrogate((new - old[:, rows]).clamp(max=10).exp(), advantage[:, rows])
                loss = self.logit_penalty(logits, batch.observation) - surrogate.mean(1).sum()
                self.step_actor(loss, step, share=min(len(rollout) / size, 1))  # few slots point less surely
                outputs = self.critic(batch.observation, batch.action)
                self.step_critic(self.objective.loss(outputs, target[:, rows]), step)

    def surrogate(self, ratio: Tensor, advantage: Tensor) -> Tensor:
        """Schulman's equation 7: a ratio of probabilities gains nothing from going past the clip."""
        clipped = ratio.clamp(1 - self.options.clip, 1 + self.options.clip)
        return torch.minimum(ratio * advantage, clipped * advantage)

    def target(self, rollout: Batch) -> Tensor:
        """One-step returns, since slots close out of order and come from many worlds."""
        later = self.value(rollout.next_observation, rollout.action) if self.discount else torch.zeros(())
        return self.objective.target(rollout, self.discount * later)

    def value(self, observation: Observation, action: Tensor) -> Tensor:
        """(critics, b)"""
        return self.objective.value(self.critic(observation, action))

    def log_density(self, deviation: Tensor, observation: Observation) -> Tensor:
        """(agents, b) Of logits that are so many standard deviations from the actor's, up to a constant."""
        return (deviation * self.actor.mask(observation)).square().sum(-1).T / -2
