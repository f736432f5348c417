"""The swarm paper's method. `sim.controllers.learning.maddpg` is the algorithm."""

from sim.control import SwarmController
from sim.controllers.learning import maddpg
from sim.controllers.swarm.networks import FEATURES, Actors, CentralCritics
from sim.controllers.swarm.options import MaddpgOptions


class Maddpg(maddpg.Maddpg, SwarmController):
    """An actor for each UAV, trained with a critic that sees the actions of all."""

    options_type = MaddpgOptions
    options: MaddpgOptions
    reads = FEATURES

    def new_actor(self) -> Actors:
        return Actors(self)

    def new_critic(self) -> CentralCritics:
        count = 1 if self.options.critics == "shared" else self.scenario.uavs.count
        return CentralCritics(self, count, self.options.critic_reads == "loads")
