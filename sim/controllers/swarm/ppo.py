"""Independent PPO for the swarm. `sim.controllers.learning.ppo` is the algorithm."""

from sim.control import SwarmController
from sim.controllers.learning import ppo
from sim.controllers.swarm.networks import FEATURES, Actors, Baselines
from sim.controllers.swarm.options import PpoOptions


class Ppo(ppo.Ppo, SwarmController):
    """An actor for each UAV, trained with a baseline of its own."""

    options_type = PpoOptions
    options: PpoOptions
    reads = FEATURES

    def new_actor(self) -> Actors:
        return Actors(self)

    def new_critic(self) -> Baselines:
        return Baselines(self, self.scenario.uavs.count)
