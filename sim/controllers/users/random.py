"""Random offloading."""

import numpy as np

from sim.control import UsersController, UsersDecision, UsersObservation
from sim.physics.users import at_full_effort


class Random(UsersController):
    """Every task stays with its user or goes to a node in range, by chance, and offloads a random share."""

    def decide(self, seen: UsersObservation) -> UsersDecision:
        count, nodes = seen.gain.shape
        allowed = np.c_[np.ones(count), seen.gain > 0]
        server = (self.rng.random((count, 1 + nodes)) * allowed).argmax(1) - 1
        offloaded = self.rng.random(count) if seen.divisible else np.ones(count)
        return UsersDecision(*at_full_effort(seen, server, offloaded))
