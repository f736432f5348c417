"""The swarm paper's PPO baseline. `controllers.learning.ppo` is the algorithm."""

from sim.control.training import Trainer
from sim.controllers.learning.actors import Actors
from sim.controllers.learning.options import PpoOptions


class Ppo(Actors):
    """An actor for each UAV, trained on its own by proximal policy optimisation."""

    options_type = PpoOptions

    def trainer(self) -> Trainer:
        from sim.controllers.learning.ppo import PpoTrainer  # torch is slow to import

        return PpoTrainer(self)
