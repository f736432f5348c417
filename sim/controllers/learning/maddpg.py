"""MADDPG: centralised training, decentralised execution. Numbers are the swarm paper's."""

import torch
from torch import Tensor

from sim.arrays import Columns
from sim.control.training import Step
from sim.controllers.learning.actor_critic import ActorCritic, shares
from sim.controllers.learning.actors import Actors
from sim.controllers.learning.options import MaddpgOptions, ReplayOptions
from sim.controllers.learning.replay import Batch, Replay, State


class MaddpgTrainer(ActorCritic):
    """Each UAV's actor climbs a critic that sees the actions of all (Algorithm 1)."""

    options: ReplayOptions

    def __init__(self, learner: Actors) -> None:
        """Lines 1 to 3."""
        super().__init__(learner)
        self.target_actors, self.target_critics = self.actors.copy(), self.critics.copy()
        self.replay = Replay(self.options.buffer)

    def critic_shape(self) -> tuple[int, int]:
        shared = isinstance(self.options, MaddpgOptions) and self.options.critics == "shared"
        action = self.count * (3 if self.options.critic_reads == "loads" else self.count)
        return 1 if shared else self.count, self.learner.width + action

    def update(self, fresh: Batch, step: Step) -> None:
        """Lines 11 to 19, for all agents at once."""
        self.replay.add(fresh)
        batch = self.replay.sample(self.options.batch, step.rng)
        self.update_critics(batch)
        self.update_actors(batch)
        if self.discount:
            self.target_actors.follow(self.actors, self.options.soft_update)
            self.target_critics.follow(self.critics, self.options.soft_update)

    def update_critics(self, batch: Batch) -> None:
        """Equations 30 and 31."""
        targets = batch.measured
        if following := batch.following:
            with torch.no_grad():
                later = self.target_critics(self.view(following, shares(self.target_actors, following)))
                targets = self.objective.with_later(targets, self.discount * self.objective.value(later))
        outputs = self.critics(self.view(batch.seen, batch.split))
        self.critic_optimiser.descend(self.objective.error(outputs, targets))

    def update_actors(self, batch: Batch) -> None:
        """Equation 29."""
        split = self.proposal(shares(self.actors, batch.seen), batch.split)
        values = self.objective.value(self.critics(self.view(batch.seen, split)))
        self.actor_optimiser.descend(values.sum() / -batch.size)

    def proposal(self, new: Tensor, replayed: Tensor) -> Tensor:
        """Critic i judges row i of `new` among the others' replayed rows. A shared critic judges all of it."""
        if self.critics.count == 1:
            return new
        return replayed + torch.eye(self.count)[:, :, None, None] * (new - replayed)

    def view(self, seen: State, split: Tensor) -> Tensor:
        """The critics' inputs, from one split (n, n, b) for all of them or from one each (n, n, n, b)."""
        if self.options.critic_reads == "shares":
            action = split.flatten(-3, -2)
        else:
            flows = split * seen.tasks[:, None]
            kept = flows.diagonal(0, -3, -2).mT
            # The factors and offsets bring each input to about ±1.
            action = torch.cat([2 * flows.sum(-3) - 2, 4 * flows.square().sum(-3) - 1, 4 * kept - 1], -2)
        return torch.cat([seen.observation.expand(*action.shape[:-2], -1, -1), action], -2)

    def memory(self) -> dict[str, list[Tensor]]:
        return super().memory() | {"targets": self.target_actors.layers + self.target_critics.layers}

    def checkpoint(self) -> Columns:
        return super().checkpoint() | self.replay.checkpoint()

    def resume(self, checkpoint: Columns) -> None:
        super().resume(checkpoint)
        self.replay.resume(checkpoint)
