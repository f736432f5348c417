"""Drift plus penalty: a split that trades energy against backlogs, and steers the share of late slots."""

import math

import numpy as np
from pydantic import Field

from sim.arrays import Floats
from sim.control import Options, Outcome, SwarmController, SwarmObservation

LARGEST_MARGIN = 1.5


class LyapunovOptions(Options):
    """Options of `lyapunov`."""

    late_share: float = Field(0.002, ge=0, le=1)
    """The share of late slots that it steers towards."""
    step: float = Field(0.08, gt=0, le=1)
    """How much a late slot lowers the latency that it aims at, as a logarithm."""
    margin: float = Field(0.02, ge=0, le=LARGEST_MARGIN)
    """How far below the limit it aims when no slot has been late, as a logarithm."""


class Lyapunov(SwarmController):
    """Minimise the drift of the backlogs plus V times the weighted energy.

    V is set anew each slot, as high as keeps the forecast latency below an aim. A virtual queue, which late
    slots fill and `late_share` drains, lowers that aim.
    """

    options_type = LyapunovOptions
    options: LyapunovOptions

    def start(self) -> None:
        self._lateness = 0.0
        self._hopeless: set[int] = set()
        """Open slots that were forecast to be late with nothing ahead of them: no aim would have helped."""

    def decide(self, seen: SwarmObservation) -> Floats:
        from sim.controllers.swarm.drift import drift_plus_penalty  # numba is slow to import

        if not seen.task_bits.any():
            return np.eye(len(seen.task_bits))
        aim_s = seen.latency_limit_s * math.exp(-self.options.margin - self._lateness)
        split, forecast_s = drift_plus_penalty(seen, aim_s, self.scenario.queueing)
        if forecast_s > seen.latency_limit_s and not seen.backlog_bits.any():
            self._hopeless.add(seen.slot)
        return split

    def review(self, outcome: Outcome) -> None:
        if outcome.slot in self._hopeless:
            self._hopeless.remove(outcome.slot)
        elif outcome.task_bits and outcome.feasible and not outcome.lost_bits:
            lateness = self._lateness + self.options.step * (outcome.violated - self.options.late_share)
            self._lateness = min(max(lateness, 0.0), LARGEST_MARGIN)
