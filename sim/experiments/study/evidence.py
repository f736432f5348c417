"""What an experiment's complete runs say about a claim's quantity, seed by seed."""

from collections.abc import Sequence

import pandas as pd

from sim import analysis
from sim.analysis import Run
from sim.analysis.reading.settings import gather, show
from sim.errors import InputError, suggestion
from sim.experiments.folder import ComparisonFolder
from sim.experiments.study.file import Claim
from sim.physics.swarm import reward

_DERIVED = {"reward": ("energy_weighted_j", "latency_s"), "rate_ratio": ("rate_bps", "rate_bound_bps")}
"""Quantities of a slot that follow from two of its columns."""


class Evidence:
    def __init__(self, comparison: ComparisonFolder) -> None:
        complete = comparison.complete
        self.runs = [run for run in analysis.load(comparison.path) if run.complete] if complete else []
        self.whole = len(complete) == len(comparison.plan.runs)
        """Claims wait for this: the seeds that happened to finish would be a biased sample."""
        self._names = {run.name: run.contender.name for run in comparison.plan.runs}

    def at(self, claim: Claim, controller: str | None = None) -> list[Run]:
        """The runs at the claim's value of the varied key: of one controller, or of all."""
        return [
            run
            for run in self.runs
            if claim.covers(run.varied) and controller in (None, self.controller(run))
        ]

    def rivals(self, claim: Claim) -> dict[str, list[Run]]:
        if claim.among:
            return {name: self.at(claim, name) for name in claim.among}
        others = [
            run for run in self.runs if self.controller(run) == claim.of and not claim.covers(run.varied)
        ]
        return gather(others, lambda run: ", ".join(dict.fromkeys(map(show, run.varied.values()))))

    def controller(self, run: Run) -> str:
        return self._names[run.folder.name]


def by_seed(runs: Sequence[Run], claim: Claim) -> "pd.Series[float]":
    return pd.Series({run.summary.seed: _value(run, claim) for run in runs}, dtype=float)


def has_quantity(run: Run, claim: Claim) -> bool:
    return claim.quantity in _quantities(run, claim)


def training_slots(run: Run) -> int | None:
    """The experience that its learner had, before the run or during it. None if it has no learner."""
    if learning := run.tables["learning"]:
        return int(learning.read(["slots_seen"])["slots_seen"].max())
    if "loss" in run.tables["slots"]:
        trained = run.column("loss", run.recorded).dropna()
        return int(trained.index[-1]) + 1 if len(trained) else 0
    return None


def _quantities(run: Run, claim: Claim) -> list[str]:
    metrics = () if claim.first_slots or claim.last_values else run.summary.metrics
    slots = run.tables["slots"]
    return [*metrics, *slots.columns, *(name for name, needs in _DERIVED.items() if needs[-1] in slots)]


def _value(run: Run, claim: Claim) -> float | None:
    if not has_quantity(run, claim):
        raise InputError(
            f"{run.summary.label} has no quantity {claim.quantity}. "
            f"{suggestion(claim.quantity, _quantities(run, claim))} Mend the claim, and go on with --resume."
        )
    if claim.quantity in run.summary.metrics and not (claim.first_slots or claim.last_values):
        return run.summary.metrics[claim.quantity]
    if claim.last_values:  # a loss ends with the training, which may be the warm-up
        return _column(run, claim.quantity, run.recorded).dropna().tail(claim.last_values).mean()
    return _column(run, claim.quantity, run.measured[: claim.first_slots]).mean()


def _column(run: Run, name: str, slots: range) -> "pd.Series[float]":
    if name in run.tables["slots"]:
        return run.column(name, slots)
    first, second = run.tables["slots"].floats(_DERIVED[name], slots)
    if name == "reward":
        return pd.Series(reward(first, second, run.summary.latency_limit_s or 0))
    return pd.Series(first) / pd.Series(second).where(second > 0)
