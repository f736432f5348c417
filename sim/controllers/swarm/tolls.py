"""How `optimal` decides where pieces wait: each CPU charges a toll on the bits that it leaves for the next slot."""

import numpy as np

from sim.arrays import Floats
from sim.control import Outcome, SwarmObservation
from sim.optimum.forecast import DISCIPLINES
from sim.optimum.routes import renumbered
from sim.optimum.tolled_split import tolled_split
from sim.scenario import Scenario

TOLL_STEP = 0.05
"""The share of the way that the tolls move in a slot, towards what backlog would have cost that slot."""
CUSHION, FORGETTING = 1.2, 0.001
"""The aim allows for this multiple of the forecast's worst error, of which this share is forgotten in a slot."""
MARGIN = 1e-6
"""The share of the limit left unused, for the rounding in a latency that is measured from events."""


class Tolls:
    """The right toll is what a leftover bit will cost the next slot. It is learnt from what such bits cost so far."""

    def __init__(self, scenario: Scenario, weighted: bool) -> None:
        self._rules = weighted, DISCIPLINES.index(scenario.queueing), scenario.slot_s
        # At first, a leftover bit costs what a further bit does on an average CPU with an equal load.
        count, mean_j_per_bit = scenario.uavs.count, scenario.uavs.cpu_j_per_bit.mean()
        self.j_per_bit = np.full(count, mean_j_per_bit * (2 / count if weighted else 1))
        self._forecasts_s: dict[int, float] = {}
        self._error = 0.0
        """The largest share by which a recent latency was above its forecast."""

    def split(self, seen: SwarmObservation) -> Floats:
        if not np.count_nonzero(seen.task_bits):
            return np.eye(len(seen.task_bits))
        links = seen.in_range, seen.link_s_per_bit, seen.link_j_per_bit, seen.link_backlog_bits
        cpus = seen.cpu_bits_per_s, seen.cpu_j_per_bit, seen.backlog_bits, self.j_per_bit
        aim_s = seen.latency_limit_s / (1 + MARGIN + CUSHION * self._error)
        split, self._forecasts_s[seen.slot], backlog_j_per_bit = renumbered(
            tolled_split, *links, *cpus, seen.task_bits, *self._rules, aim_s
        )
        self.j_per_bit += TOLL_STEP * (backlog_j_per_bit - self.j_per_bit)
        return np.asarray(split)

    def review(self, outcome: Outcome) -> None:
        forecast_s = self._forecasts_s.pop(outcome.slot, None)
        if forecast_s and not outcome.lost_bits:
            self._error = max(self._error * (1 - FORGETTING), outcome.latency_s / forecast_s - 1)
