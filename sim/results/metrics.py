"""What a metric is, and the meters that gather a run's metrics a block of slots at a time."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import numpy as np

from sim.arrays import Bools, Columns, Floats, Tables
from sim.engine import SlotRecord
from sim.scenario import Scenario

Values = dict[str, float | None]
"""Metrics by name, in SI units. One that is undefined is None."""


@dataclass(frozen=True)
class Metric:
    """A metric's declaration. It is stored with each result, and analysis and the manual read it."""

    title: str
    definition: str
    unit: str = ""
    scale: float = 1.0
    """From the stored value to `unit`."""
    better: Literal["lower", "higher"] | None = None
    group: str | None = None
    """The title of the summary table that shows it."""
    digits: int = 4
    maximum: float | None = None
    beside: tuple[str, ...] = ()
    """The metrics without which it would mislead."""
    role: Literal["objective", "misses", "gap"] | None = None
    """What controllers are ranked by, how often they miss a limit, or how far they are from the optimum."""
    caveat: str = ""
    """A sentence that goes with any table or figure of it."""


class Meter(ABC):
    """Gathers one tier's metrics. Totals are added in slot order, so they do not depend on where blocks are cut."""

    declared: ClassVar[Mapping[str, Metric]]

    def __init__(self, scenario: Scenario) -> None:
        self.scenario = scenario
        self.total: defaultdict[str, Any] = defaultdict(float)
        """Its `spent_j` counts towards the whole system's joules per bit."""

    @abstractmethod
    def add(self, tables: Tables, records: Sequence[SlotRecord]) -> None:
        """Take the next slots, those of the warm-up too."""

    @abstractmethod
    def values(self) -> Values:
        """The metrics so far."""

    def settings(self) -> dict[str, Any]:
        """The scenario's values that these metrics depend on, for the top of the summary."""
        return {}

    def notes(self) -> list[str]:
        """What a reader of these metrics should know."""
        return []

    def describe(self, values: Values) -> dict[str, str]:
        """Lines for the end of a run, under their headings."""
        return {
            metric.title: amount(values[name], metric.unit, metric.scale)
            for name, metric in self.declared.items()
            if metric.group and name in values
        }

    def measured(self, table: Columns) -> Columns:
        """The rows after the warm-up."""
        first = np.searchsorted(table["slot"], self.scenario.warmup_slots)
        return {name: values[first:] for name, values in table.items()}

    def count(self, **terms: Any) -> None:
        """Add the rows of each array to the total of that name. NaN counts as 0."""
        for name, values in terms.items():
            if len(values):
                running = np.where(np.isnan(values), 0.0, values)
                running[0] += self.total[name]
                self.total[name] = running.cumsum(axis=0)[-1].copy()

    def ratio(self, total: str, count: str) -> float | None:
        return ratio(self.total[total], self.total[count])


class Histogram:
    """Quantiles of any number of positive values in fixed memory, each within half a percent."""

    LEAST, MOST, STEP = 1e-12, 1e15, 1.005

    def __init__(self) -> None:
        self._weights = np.zeros(self._bin(np.array(self.MOST)) + 1)
        self._least, self._most = np.inf, 0.0

    def add(self, values: Floats, weights: Floats | float = 1.0) -> None:
        self._least, self._most = values.min(initial=self._least), values.max(initial=self._most)
        np.add.at(self._weights, self._bin(values), weights)

    def quantile(self, share: float) -> float | None:
        below = self._weights.cumsum()
        middle = np.searchsorted(below, share * below[-1]) + 0.5
        return float(np.clip(self.LEAST * self.STEP**middle, self._least, self._most)) if below[-1] else None

    def _bin(self, values: Floats) -> Any:
        return (np.log(values.clip(self.LEAST, self.MOST) / self.LEAST) / np.log(self.STEP)).astype(int)


def live(slots: Columns) -> Bools:
    """The slots that began with a UAV up. Energy is a mean over these, so that a dead fleet saves nothing."""
    return slots["live_uavs"] > 0 if "live_uavs" in slots else np.ones(len(slots["slot"]), bool)


def ratio(total: float, count: float) -> float | None:
    return float(total / count) if count else None


def amount(value: float | None, unit: str, scale: float = 1.0) -> str:
    return "n/a" if value is None else f"{float(f'{value * scale:.4g}'):,.12g} {unit}".rstrip()


def percent(share: float | None, digits: int = 1) -> str:
    if share is None:
        return "n/a"
    hidden = 0 < share < 0.005 / 10**digits and digits == 1  # a small loss must not read as none
    return f"{100 * share:.1g} %" if hidden else f"{round(100 * share, digits) + 0.0:.{digits}f} %"
