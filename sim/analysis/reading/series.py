"""A run's quantities slot by slot."""

from collections.abc import Callable
from typing import TypeAlias

import pandas as pd

from sim.analysis.reading.run import Run

BySlot: TypeAlias = "pd.Series[float]"

# Metrics that are the ratio of two columns, or a column of another name. The first column says who has them.
_DERIVED: dict[str, tuple[str, Callable[[Run], BySlot]]] = {
    "violation_rate": ("violated", lambda run: column(run, "violated")),
    "completed_bps": ("completed_bits", lambda run: column(run, "completed_bits") / run.summary.slot_s),
    "lost_share": ("lost_bits", lambda run: ratio(run, "lost_bits", "task_bits")),
    "rate_ratio": ("rate_bound_bps", lambda run: ratio(run, "rate_bps", "rate_bound_bps")),
}


def series_names(run: Run) -> list[str]:
    """What `series` can give: the columns of `slots`, a controller's notes among them, and a few metrics."""
    columns = [name for name in run.tables["slots"].columns if name != "slot"]
    return [*(name for name, (needed, _) in _DERIVED.items() if needed in columns), *columns]


def series(run: Run, name: str) -> BySlot:
    """Over all recorded slots, those of the warm-up too."""
    return _DERIVED[name][1](run) if name in _DERIVED else column(run, name)


def column(run: Run, name: str) -> BySlot:
    return run.column(name, run.recorded)


def ratio(run: Run, above: str, below: str) -> BySlot:
    divisor = column(run, below)
    return column(run, above) / divisor.where(divisor > 0)
