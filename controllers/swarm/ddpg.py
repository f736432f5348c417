"""The swarm paper's DDPG baseline. `controllers.learning.ddpg` is the algorithm."""

from controllers.learning.actors import Actors
from controllers.learning.options import DdpgOptions
from sim.control.training import Trainer


class Ddpg(Actors):
    """An actor for each UAV, trained with a critic that sees its own action alone."""

    options_type = DdpgOptions

    def trainer(self) -> Trainer:
        from controllers.learning.ddpg import DdpgTrainer  # torch is slow to import

        return DdpgTrainer(self)
