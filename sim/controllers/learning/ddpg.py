"""Independent DDPG: the swarm paper's MADDPG without its central critics (section 5.3)."""

import torch
from torch import Tensor

from sim.controllers.learning.maddpg import MaddpgTrainer
from sim.controllers.learning.replay import State


class DdpgTrainer(MaddpgTrainer):
    """Each UAV has a critic of its own, which sees no other UAV's action."""

    def critic_shape(self) -> tuple[int, int]:
        return self.count, self.learner.width + self.count * (
            2 if self.options.critic_reads == "loads" else 1
        )

    def proposal(self, new: Tensor, replayed: Tensor) -> Tensor:
        return new

    def view(self, seen: State, split: Tensor) -> Tensor:
        """(n, inputs, b) Critic i reads the observation and row i."""
        action = [split]
        if self.options.critic_reads == "loads":
            flows = split * seen.tasks[:, None]
            action = [4 * flows - 0.5, 4 * flows.square()]
        return torch.cat([seen.observation.expand(self.count, -1, -1), *action], 1)
