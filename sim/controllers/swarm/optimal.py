"""The exact optimum of the swarm paper's problem."""

from typing import Literal

from sim.arrays import Floats
from sim.control import Options, SwarmController, SwarmObservation
from sim.optimum.split import best_split


class OptimalOptions(Options):
    """Options of the swarm's `optimal`."""

    objective: Literal["weighted", "total"] = "weighted"
    """The energy to minimise: the paper's weighted one (eq. 13), or the joules really spent."""


class Optimal(SwarmController):
    """Take the split with the least energy that meets the limit when nothing waits."""

    options_type = OptimalOptions
    options: OptimalOptions
    ignores_queues = True

    def decide(self, seen: SwarmObservation) -> Floats:
        return best_split(seen, seen.task_bits, seen.latency_limit_s, self.options.objective).split
