"""The swarm paper's DDPG baseline. `controllers.learning.ddpg` is the algorithm."""

from sim.control.training import Trainer
from sim.controllers.learning.actors import Actors
from sim.controllers.learning.options import DdpgOptions


class Ddpg(Actors):
    """An actor for each UAV, trained with a critic that sees its own action alone."""

    options_type = DdpgOptions

    def trainer(self) -> Trainer:
        from sim.controllers.learning.ddpg import DdpgTrainer  # torch is slow to import

        return DdpgTrainer(self)
