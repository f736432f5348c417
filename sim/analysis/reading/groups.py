"""The seeds of one controller in one world, and all such groups that were loaded."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np
import pandas as pd

from sim.analysis.errors import AnalysisError
from sim.analysis.reading.definitions import Definition
from sim.analysis.reading.run import Run
from sim.analysis.reading.settings import Value, Values, describe, gather

_DECISION_TIMES = {
    "decision_median_s": "Median decision time",
    "decision_p99_s": "99th-percentile decision time",
}


@dataclass(frozen=True, eq=False)
class Group:
    """One controller in one world: complete runs with distinct seeds, or a single incomplete run."""

    values: Values
    options: Values
    runs: tuple[Run, ...]

    @property
    def first(self) -> Run:
        """The run with the lowest seed, which stands for the group where one run is drawn."""
        return self.runs[0]

    @property
    def complete(self) -> bool:
        return self.first.complete

    @property
    def scenario(self) -> str:
        return self.first.summary.scenario

    @property
    def world(self) -> str:
        return describe(self.scenario, self.values)

    @property
    def settings(self) -> dict[str, Value]:
        """What sets it apart from other groups, besides its controller."""
        return {"scenario": self.scenario, **dict(self.values + self.options)}

    @property
    def label(self) -> str:
        return self.first.summary.label

    @property
    def variant(self) -> str:
        """The label, with the options in which this controller's runs differ."""
        return describe(self.label, self.options)

    @property
    def name(self) -> str:
        """The variant, and how it ended if it is not complete."""
        ending = "" if self.complete else f" ({self.first.status} at slot {self.first.recorded.stop:,})"
        return self.variant + ending

    def has(self, name: str) -> bool:
        """Whether this is its label, or names some of its controllers as `--controllers` would."""
        own = self.first.summary.controllers

        def fits(part: str) -> bool:
            tier, controller = part.split("=", 1) if "=" in part else ("", part)
            class_name = controller.rpartition(":")[2]
            return class_name == own.get(tier) if tier else class_name in own.values()

        return name == self.label or all(map(fits, name.split("+")))

    @cached_property
    def metrics(self) -> pd.DataFrame:
        """A row per seed and a column per metric."""
        seeds = [run.summary.seed for run in self.runs]
        return pd.DataFrame([run.summary.metrics for run in self.runs], index=seeds, dtype=float)

    @cached_property
    def decision_times(self) -> pd.DataFrame:
        """The same for how long each tier took to decide. These are no metrics, since they depend on the machine."""
        return pd.DataFrame([run.summary.timing for run in self.runs], dtype=float).filter(like="_decision_")

    def metric(self, name: str) -> "pd.Series[float]":
        """A metric by seed; NaN where it is absent or undefined."""
        return self.metrics.reindex(columns=[name])[name]

    @cached_property
    def task_bits(self) -> list[float]:
        """By seed, the bits that were given to the UAVs."""
        return [np.nansum(run.tables["slots"].floats(["task_bits"], run.measured)) for run in self.runs]


def definitions_of(groups: Sequence[Group]) -> dict[str, Definition]:
    """All that the groups' results hold, in declared order. Those of the newest format prevail."""
    definitions: dict[str, Definition] = {}
    for group in sorted(groups, key=lambda group: -group.first.summary.format):
        for name, definition in group.first.summary.definitions.items():
            definitions.setdefault(name, definition)
    tiers = dict.fromkeys(tier for group in groups for tier in group.first.summary.controllers)
    for tier, (part, title) in product(tiers, _DECISION_TIMES.items()):
        if any(f"{tier}_{part}" in group.first.summary.timing for group in groups):
            title += f", {tier}" if len(tiers) > 1 else ""
            definitions[f"{tier}_{part}"] = Definition(title, "ms", 1e3, "lower", digits=2)
    return definitions


def are_identical(by_seed: pd.DataFrame) -> bool:
    """Whether there are several seeds, and all gave the very same values."""
    rows = by_seed.to_numpy(float)
    return len(rows) > 1 and rows.size > 0 and np.array_equal(rows[1:], rows[:-1], equal_nan=True)


@dataclass(frozen=True)
class Runs:
    """What `load` found. Iterating gives each distinct run, and `notes` say what a reader should know."""

    found: tuple[Run, ...]
    groups: tuple[Group, ...]
    notes: tuple[str, ...]

    def __iter__(self) -> Iterator[Run]:
        return iter(self.found)

    def __len__(self) -> int:
        return len(self.found)

    def __repr__(self) -> str:
        return f"<Runs: {len(self)} in {len(self.groups)} groups and {len(self.worlds)} worlds>"

    def _repr_html_(self) -> str:
        """The summary's tables, for a notebook."""
        from sim.analysis.pages.notebook import summary_html

        return summary_html(self)

    @property
    def worlds(self) -> dict[str, list[Group]]:
        return gather(self.groups, lambda group: group.world)

    @property
    def complete_groups(self) -> dict[str, list[Group]]:
        """By world, the groups that may be ranked and paired. A world without any is left out."""
        return gather((group for group in self.groups if group.complete), lambda group: group.world)

    @property
    def first_controller(self) -> str | None:
        """The default baseline: the first complete controller of the first world that has several."""
        return next((groups[0].name for groups in self.complete_groups.values() if len(groups) > 1), None)

    def baselines(self, name: str | None) -> dict[str, Group]:
        """In each world that has one, the complete group with this name, label or controller."""
        if name is None:
            return {}
        baselines = {}
        for world, groups in self.complete_groups.items():
            matches = called(name, groups)
            if len(matches) > 1:
                raise AnalysisError(f"The baseline {name} is ambiguous in {world}. {_offer(matches)}")
            if matches:
                baselines[world] = matches[0]
        if not baselines:
            raise AnalysisError(f"No complete run has the baseline {name}. {_offer(self.groups)}")
        return baselines


def called(name: str, groups: Sequence[Group]) -> list[Group]:
    """The groups with exactly this name, or else those that have it."""
    return [group for group in groups if group.name == name] or [group for group in groups if group.has(name)]


def _offer(groups: Sequence[Group]) -> str:
    return "Choose from: " + "; ".join(dict.fromkeys(group.name for group in groups)) + "."
