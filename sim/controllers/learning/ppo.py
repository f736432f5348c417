"""Independent PPO (Schulman et al., 2017), one learner for each UAV, as in the swarm paper's section 5.3."""

import torch
from torch import Tensor

from sim.control.training import Step
from sim.controllers.learning.actor_critic import ActorCritic
from sim.controllers.learning.options import PpoOptions
from sim.controllers.learning.replay import Batch


class PpoTrainer(ActorCritic):
    """Each UAV draws Gaussian logits around its actor's, and makes the draws that did well more likely."""

    options: PpoOptions

    def critic_shape(self) -> tuple[int, int]:
        return self.count, self.learner.width

    def update(self, fresh: Batch, step: Step) -> None:
        noise, size = self.noise(step), self.options.batch
        self.actor_optimiser.rate *= min(fresh.size / size, 1.0)  # the engine's few slots point less surely
        with torch.no_grad():
            targets = self.targets(fresh)
            expected = self.critics(fresh.seen.observation)
            advantage = self.objective.value(targets) - self.objective.value(expected)
            advantage -= advantage.mean(1, keepdim=True)
            advantage /= advantage.std(1, correction=0, keepdim=True) + 1e-8
            old = self.log_density(fresh, noise)
        for _ in range(self.options.epochs):
            for start in range(0, fresh.size, size):
                slots = slice(start, start + size)
                batch = fresh.take(slots)
                ratio = (self.log_density(batch, noise) - old[:, slots]).clamp(max=10).exp()
                self.actor_optimiser.descend(-self.surrogate(ratio, advantage[:, slots]).mean(1).sum())
                error = self.objective.error(self.critics(batch.seen.observation), targets[..., slots])
                self.critic_optimiser.descend(error)

    def targets(self, fresh: Batch) -> Tensor:
        """(n, outputs, b) One-step returns, since slots close out of order and come from many worlds."""
        if not fresh.following:
            return fresh.measured.expand(self.count, -1, -1)
        later = self.objective.value(self.critics(fresh.following.observation))
        return self.objective.with_later(fresh.measured, self.discount * later)

    def log_density(self, batch: Batch, noise: float) -> Tensor:
        """(n, b) Of each agent's action under its present policy, up to a constant.

        A softmax ignores a shift of all its logits, so the shares tell the noise only up to its mean.
        """
        counted = batch.split > 0
        drawn = (batch.split.clamp(min=1e-37).log() - self.actors(batch.seen.observation)) * counted
        drawn = (drawn - drawn.sum(1, keepdim=True) / counted.sum(1, keepdim=True)) * counted
        return drawn.square().sum(1) / (-2 * noise**2)

    def surrogate(self, ratio: Tensor, advantage: Tensor) -> Tensor:
        """The clipped objective (Schulman et al., eq. 7)."""
        clipped = ratio.clamp(1 - self.options.clip, 1 + self.options.clip)
        return torch.minimum(ratio * advantage, clipped * advantage)
