"""The least energy within the latency limit: exactly where nothing waits, and close to a proven bound with queues."""

from typing import Literal

from sim.arrays import Floats
from sim.control import Options, Outcome, SwarmController, SwarmObservation


class OptimalOptions(Options):
    """Options of the swarm's `optimal`."""

    objective: Literal["weighted", "total"] = "weighted"
    """The energy to minimise: the paper's weighted one (eq. 13), or the joules really spent."""
    ignore_queues: bool = False
    """Whether to take the paper's split, which assumes that nothing waits, even where pieces do."""


class Optimal(SwarmController):
    """Take the split with the least energy that meets the limit, counting what leftover work costs later slots."""

    options_type = OptimalOptions
    options: OptimalOptions

    def start(self) -> None:
        self.ignores_queues, self.tolls = self.options.ignore_queues, None
        # A solver compiles when it is first imported, so only the one in use is.
        if self.scenario.queueing == "none" or self.ignores_queues:
            from sim.optimum.split import best_split

            self._best_split = best_split
        else:
            from sim.controllers.swarm.tolls import Tolls

            self.tolls = Tolls(self.scenario, weighted=self.options.objective == "weighted")

    def decide(self, seen: SwarmObservation) -> Floats:
        if self.tolls:
            return self.tolls.split(seen)
        return self._best_split(seen, seen.task_bits, seen.latency_limit_s, self.options.objective).split

    def wants_outcomes(self) -> bool:
        return self.tolls is not None or type(self).review is not Optimal.review

    def review(self, outcome: Outcome) -> None:
        if self.tolls:
            self.tolls.review(outcome)
