"""The exact optimum of each slot."""

from sim.control import UsersDecision, UsersObservation
from sim.controllers.users.greedy import Greedy
from sim.optimum.offloading import best_allocation


class Optimal(Greedy):
    """The least cost in each slot where nothing waits. With queues none is known, and it decides as `greedy`."""

    def decide(self, seen: UsersObservation) -> UsersDecision:
        return super().decide(seen) if seen.queues else UsersDecision(*best_allocation(seen).allocation)

    def caveat(self) -> str | None:
        return None if self.scenario.queueing == "none" else "greedy with queues"
