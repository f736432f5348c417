"""The least energy within the latency limit: exactly where nothing waits, and close to a proven bound with queues."""

from typing import Literal

import numpy as np

from sim.arrays import Floats
from sim.control import Options, Outcome, SwarmController, SwarmObservation
from sim.controllers.swarm import tolls
from sim.optimum import split

TOLL_STEP = 0.05
"""The share of the way that the tolls move in a slot, towards what backlog would have cost that slot."""
CUSHION, FORGETTING = 1.2, 0.001
"""The aim allows for this multiple of the forecast's worst error, of which this share is forgotten in a slot."""
MARGIN = 1e-6
"""The share of the limit left unused, for the rounding in a latency that is measured from events."""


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

    @property
    def ignores_queues(self) -> bool:  # type: ignore[override]
        return self.options.ignore_queues

    def start(self) -> None:
        uavs, self._weighted = self.scenario.uavs, self.options.objective == "weighted"
        # At first, a leftover bit costs what a further bit does on an average CPU with an equal load.
        self.toll_j_per_bit = np.full(uavs.count, uavs.cpu_j_per_bit.mean() * (2 / uavs.count if self._weighted else 1))
        self._forecasts_s: dict[int, float] = {}
        self._error = 0.0
        """The largest share by which a recent latency was above its forecast."""

    def decide(self, seen: SwarmObservation) -> Floats:
        queueing = self.scenario.queueing
        if queueing == "none" or self.options.ignore_queues:
            return split.best_split(seen, seen.task_bits, seen.latency_limit_s, self.options.objective).split
        if not np.count_nonzero(seen.task_bits):
            return np.eye(len(seen.task_bits))
        aim_s = seen.latency_limit_s / (1 + MARGIN + CUSHION * self._error)
        found = tolls.tolled_split(seen, self.toll_j_per_bit, aim_s, self._weighted, queueing)
        self.toll_j_per_bit += TOLL_STEP * (found.backlog_j_per_bit - self.toll_j_per_bit)
        self._forecasts_s[seen.slot] = found.forecast_s
        return found.split

    def review(self, outcome: Outcome) -> None:
        forecast_s = self._forecasts_s.pop(outcome.slot, None)
        if forecast_s and not outcome.lost_bits:
            self._error = max(self._error * (1 - FORGETTING), outcome.latency_s / forecast_s - 1)
