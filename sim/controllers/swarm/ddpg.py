"""Independent DDPG for the swarm. `sim.controllers.learning.ddpg` is the algorithm."""

from sim.control import SwarmController
from sim.controllers.learning import ddpg
from sim.controllers.swarm.networks import FEATURES, Actors, OwnCritics
from sim.controllers.swarm.options import DdpgOptions


class Ddpg(ddpg.Ddpg, SwarmController):
    """An actor for each UAV, trained with a critic of its own."""

    options_type = DdpgOptions
    options: DdpgOptions
    reads = FEATURES

    def new_actor(self) -> Actors:
        return Actors(self)

    def new_critic(self) -> OwnCritics:
        return OwnCritics(self, self.options.critic_reads == "loads")
