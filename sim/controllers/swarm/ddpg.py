"""Independent DDPG for the swarm. `sim.controllers.learning.ddpg` is the algorithm."""

from sim.controllers.learning import ddpg
from sim.controllers.swarm.learner import SwarmLearner
from sim.controllers.swarm.networks import OwnCritics
from sim.controllers.swarm.options import DdpgOptions


class Ddpg(SwarmLearner, ddpg.Ddpg):
    """An actor for each UAV, trained with a critic of its own."""

    options_type = DdpgOptions
    options: DdpgOptions

    def new_critic(self) -> OwnCritics:
        return OwnCritics(self, self.options.critic_reads == "loads")
