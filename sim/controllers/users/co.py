"""Complete offloading."""

from sim.control import UsersController, UsersDecision, UsersObservation
from sim.physics.users import whole_to_best_gain


class Offload(UsersController):
    """Every task goes whole to the node with the best gain, at full power and with equal shares."""

    def decide(self, seen: UsersObservation) -> UsersDecision:
        return UsersDecision(*whole_to_best_gain(seen))
