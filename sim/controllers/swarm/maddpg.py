"""The swarm paper's method. `controllers.learning.maddpg` is the algorithm."""

from sim.control.training import Trainer
from sim.controllers.learning.actors import Actors
from sim.controllers.learning.options import MaddpgOptions


class Maddpg(Actors):
    """An actor for each UAV, trained with a critic that sees the actions of all."""

    options_type = MaddpgOptions

    def trainer(self) -> Trainer:
        from sim.controllers.learning.maddpg import MaddpgTrainer  # torch is slow to import

        return MaddpgTrainer(self)
