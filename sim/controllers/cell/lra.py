"""LRA: relax the modes, solve with CVXPY, and round (cell paper, eq. 23).

The paper's relaxation is not jointly convex, so this is the convex one that `partial` executes.
"""

# CVXPY exports its atoms in a way that mypy cannot follow.
# mypy: disable-error-code="attr-defined, no-untyped-call"

import warnings
from collections.abc import Mapping

import cvxpy as cp
import numpy as np

from sim.arrays import Floats
from sim.control import CellController, CellObservation
from sim.optimum.relaxed import best_partial_shares
from sim.optimum.shares import best_time_shares

SHORTFALL = 1e-5
"""An answer of CVXPY whose rate is relatively further than this below the relaxation's best has failed."""
REUSE_UP_TO = 200
"""For larger cells, preparing a problem for reuse takes more time and memory than it saves."""


class Relaxation:
    """The convex problem for cells of one size. A device uploads with `sent` of the WPT share."""

    def __init__(self, count: int) -> None:
        self.local, self.weight, self.snr = (cp.Parameter(count, nonneg=True) for _ in range(3))
        self.wpt, self.sent = cp.Variable(nonneg=True), cp.Variable(count, nonneg=True)
        airtime, nats = cp.Variable(count, nonneg=True), cp.Variable(count)
        rate = self.local @ cp.power(self.wpt - self.sent, 1 / 3) + self.weight @ nats
        shannon = nats <= -cp.rel_entr(airtime, airtime + cp.multiply(self.snr, self.sent))
        self.problem = cp.Problem(cp.Maximize(rate), [shannon, self.wpt + cp.sum(airtime) <= 1])

    def solve(self, seen: CellObservation) -> Floats | None:
        """The offloaded shares, or None if the solver gives up."""
        weight = seen.weight / (seen.weight.max() or 1.0)
        self.weight.value, self.snr.value = weight, seen.snr
        self.local.value = weight * seen.local_bps / seen.bps_per_nat
        try:
            with warnings.catch_warnings(action="ignore"):  # the caller judges the accuracy
                self.problem.solve(cp.CLARABEL, warm_start=False, ignore_dpp=len(weight) > REUSE_UP_TO)
        except cp.SolverError:
            return None
        if self.sent.value is None or not self.wpt.value:
            return None
        shares: Floats = np.clip(np.asarray(self.sent.value) / np.asarray(self.wpt.value), 0, 1)
        return shares


class Lra(CellController):
    """Upload where the relaxed share exceeds a half. Where CVXPY fails, round the exact relaxed shares."""

    def start(self) -> None:
        self._relaxations: dict[int, Relaxation] = {}
        self._failures = 0

    def decide(self, seen: CellObservation) -> Floats:
        count = len(seen.gain)
        if count not in self._relaxations:
            self._relaxations[count] = Relaxation(count)
        shares, exact = self._relaxations[count].solve(seen), best_partial_shares(seen)
        needed_bps = best_time_shares(seen, exact).rate_bps * (1 - SHORTFALL)
        if shares is None or not best_time_shares(seen, shares).rate_bps >= needed_bps:
            shares = exact
            self._failures += 1
        return ((shares > 0.5) & (seen.weight * seen.snr > 0)).astype(float)

    def notes(self) -> Mapping[str, float]:
        failures, self._failures = self._failures, 0
        return {"solver_failures": failures}
