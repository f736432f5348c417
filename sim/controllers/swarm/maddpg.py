"""The swarm paper's method. `sim.controllers.learning.maddpg` is the algorithm."""

from sim.controllers.learning import maddpg
from sim.controllers.swarm.learner import SwarmLearner
from sim.controllers.swarm.networks import CentralCritics
from sim.controllers.swarm.options import MaddpgOptions


class Maddpg(SwarmLearner, maddpg.Maddpg):
    """An actor for each UAV, trained with a critic that sees the actions of all."""

    options_type = MaddpgOptions
    options: MaddpgOptions

    def new_critic(self) -> CentralCritics:
        count = 1 if self.options.critics == "shared" else self.scenario.uavs.count
        return CentralCritics(self, count, self.options.critic_reads == "loads")
