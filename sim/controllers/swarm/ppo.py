"""Independent PPO for the swarm. `sim.controllers.learning.ppo` is the algorithm."""

from sim.controllers.learning import ppo
from sim.controllers.swarm.learner import SwarmLearner
from sim.controllers.swarm.networks import Baselines
from sim.controllers.swarm.options import PpoOptions


class Ppo(SwarmLearner, ppo.Ppo):
    """An actor for each UAV, trained with a baseline of its own."""

    options_type = PpoOptions
    options: PpoOptions

    def new_critic(self) -> Baselines:
        return Baselines(self, self.scenario.uavs.count)
