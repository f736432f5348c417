"""Which runs are seeds of one experiment, and which experiments met the same world."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np
import pandas as pd

from sim.analysis.errors import AnalysisError
from sim.analysis.reading.definitions import Definition
from sim.analysis.reading.run import Run, printable
from sim.analysis.reading.settings import (
    Values,
    describe,
    digest,
    gather,
    numeric_order,
    option_values,
    world_values,
)

_ENDINGS = {
    "running": "is still running, and has",
    "running or killed": "is still running, unless it was killed: its lock cannot be tested from here. It has",
    "interrupted": "was interrupted after",
    "failed": "failed after",
}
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
    def world(self) -> str:
        return ", ".join([self.first.summary.scenario, *describe(self.values)])

    @property
    def label(self) -> str:
        return self.first.summary.label

    @property
    def variant(self) -> str:
        """The label, with the options in which this controller's runs differ."""
        return ", ".join([self.label, *describe(self.options)])

    @property
    def name(self) -> str:
        """The variant, and how it ended if it is not complete."""
        run = self.first
        return (
            self.variant if run.complete else f"{self.variant} ({run.status} at slot {run.recorded.stop:,})"
        )

    def has(self, name: str) -> bool:
        """Whether this is its label, or names some of its controllers as `--controllers` would."""
        own = self.first.summary.controllers
        parts = [part.partition("=")[::2] if "=" in part else ("", part) for part in name.split("+")]
        return name == self.label or all(
            part.rpartition(":")[2] in ([own.get(tier)] if tier else own.values()) for tier, part in parts
        )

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
    return len(by_seed) > 1 and not by_seed.empty and len(by_seed.drop_duplicates()) == 1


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
    def first_controller(self) -> str | None:
        """The default baseline: the first complete controller of the first world that has several."""
        complete = ([group for group in groups if group.first.complete] for groups in self.worlds.values())
        return next((groups[0].name for groups in complete if len(groups) > 1), None)

    def baselines(self, name: str | None) -> dict[str, Group]:
        """In each world that has one, the complete group with this name, label or controller."""
        if name is None:
            return {}
        baselines = {}
        for world, groups in self.worlds.items():
            matches = called(name, [group for group in groups if group.first.complete])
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


def group_runs(runs: Sequence[Run], notes: Sequence[str]) -> Runs:
    """Sort runs into groups, and add a note on each that is a repeat or incomplete."""
    found: list[Run] = []
    groups = []
    notes = list(notes)
    for values, options, alike in _experiments(runs):
        distinct = []
        for _, repeats in sorted(gather(alike, lambda run: run.summary.seed).items()):
            kept = max(repeats, key=lambda run: (run.complete, len(run.recorded)))
            distinct.append(kept)
            for run in [
                run for run in repeats if run.complete and run.summary.metrics != kept.summary.metrics
            ]:
                repeats.remove(run)
                found.append(run)
                groups.append(Group(values, (*options, ("folder", printable(str(run.folder)))), (run,)))
                notes.append(
                    f"{run.folder} has the settings of {kept.folder} but other results, and is shown by itself."
                )
            # A comparison repeats a run by design when it varies another controller's option.
            notes += [
                f"{run.folder} is the same run as {kept.folder}, and is counted once."
                for run in repeats
                if run is not kept and run.varied == kept.varied
            ]
        furthest = max(distinct, key=lambda run: len(run.recorded))
        shown = [run for run in distinct if run.complete] or ([furthest] if furthest.recorded else [])
        notes += [_incomplete(run, run in shown) for run in distinct if not run.complete]
        found += distinct
        if shown:
            groups.append(Group(values, options, tuple(shown)))
    return Runs(tuple(found), tuple(_in_order(groups)), tuple(map(printable, notes)))


def _in_order(groups: Sequence[Group]) -> Iterator[Group]:
    """World by world, with a scenario's worlds in the order of their numbers."""
    for of_scenario in gather(groups, lambda group: group.first.summary.scenario).values():
        by_values = gather(of_scenario, lambda group: group.values)
        for values in sorted(by_values, key=numeric_order):
            yield from by_values[values]


def _experiments(runs: Sequence[Run]) -> Iterator[tuple[Values, Values, list[Run]]]:
    """Runs that differ in nothing but their seeds, with their world's values and their options."""
    mixed = len({run.summary.format for run in runs}) > 1
    for of_scenario in gather(runs, lambda run: (run.summary.scenario, run.summary.format)).values():
        # Metrics of one name mean different things in different formats.
        version = (("format", of_scenario[0].summary.format),) if mixed else ()
        worlds = {run: version + values for run, values in world_values(of_scenario).items()}
        for of_label in gather(of_scenario, lambda run: run.summary.label).values():
            for options, with_options in gather(of_label, option_values(of_label).__getitem__).items():
                for values, alike in gather(with_options, worlds.__getitem__).items():
                    # Each seed may train its own policy, so policies part runs only when a seed has several.
                    pairs = {(run.summary.seed, digest(run, "policies")) for run in alike if run.complete}
                    if len(pairs) == len(dict(pairs)):
                        yield values, options, alike
                        continue
                    for policy, with_policy in gather(alike, lambda run: digest(run, "policies")).items():
                        yield values, (*options, ("policy", policy)), with_policy


def _incomplete(run: Run, shown: bool) -> str:
    summary = run.summary
    cause = f" ({summary.error.rstrip('.')})" if summary.error else ""
    fate = "It is shown by itself, and never averaged or paired." if shown else "It is left out."
    if shown and not run.measured:
        fate = "It did not get past the warm-up, so it has no metrics."
    return (
        f"{run.folder} ({summary.label}, seed {summary.seed}) {_ENDINGS[run.status]} "
        f"{len(run.recorded):,} of {summary.slots:,} slots{cause}. {fate}"
    )
