"""Local computing."""

from sim.control import UsersController, UsersDecision, UsersObservation
from sim.physics.users import LOCAL


class Local(UsersController):
    """Every user computes its own tasks, at its highest clock."""

    def decide(self, seen: UsersObservation) -> UsersDecision:
        return UsersDecision(LOCAL, cpu_hz=seen.max_cpu_hz)
