"""Which controller is best in each world, by each metric that results declare as an objective."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import pandas as pd

from sim.analysis.reading.definitions import Definition, Definitions
from sim.analysis.reading.groups import Group, Runs, definitions_of
from sim.analysis.tables.savings import is_energy, margin_name, same_work
from sim.analysis.tables.summary import describe_group, identify, paired

MISSES_ALLOWED = 0.01
"""A controller could save by missing the limit, so it may miss only this much more than the most punctual one."""
_SAME = 1e-9


@dataclass(frozen=True)
class Ranking:
    """`rows` has each of `groups` as in `summary`, with its margins over `baseline` all on one basis."""

    objective: str
    groups: Sequence[Group]
    baseline: Group
    per_bit: bool
    rows: pd.DataFrame
    ranked: list[Group]
    """Best first, without those that have no margin."""
    late: list[Group]
    """Those that would lead, had they not missed the limit too often."""

    @property
    def winners(self) -> list[Group]:
        """The best, and those that equal it, as when they differ only in another tier."""
        margins = {group: self.row(group)[margin_name(self.objective)] for group in self.ranked}
        return [group for group in self.ranked if margins[self.ranked[0]] - margins[group] < _SAME]

    @property
    def runner_up(self) -> Group | None:
        return next(iter(self.ranked[len(self.winners) :]), None)

    @property
    def rival(self) -> Group | None:
        """Whom the winners are measured against: the baseline, unless it is one of them."""
        return self.runner_up if self.baseline in self.winners or not self.ranked else self.baseline

    def row(self, group: Group) -> "pd.Series[float]":
        return self.rows.iloc[self.groups.index(group)]

    def lead(self, group: Group, other: Group) -> tuple[float, float]:
        """By how much one is better than another, paired by seed, and that margin's interval."""
        row, margin = paired(group, other, self.per_bit), margin_name(self.objective)
        return row[margin], row[f"{margin}_ci"]


def rankings(runs: Runs, baseline: str | None) -> Iterator[Ranking]:
    """A world that lacks the baseline is paired with its own first controller."""
    baselines = runs.baselines(baseline)
    for world, groups in runs.complete_groups.items():
        definitions = definitions_of(groups)
        for name, definition in definitions.items():
            if definition.role == "objective" and any(group.metric(name).notna().all() for group in groups):
                yield _rank(name, groups, baselines.get(world, groups[0]), definitions)


def _rank(objective: str, groups: Sequence[Group], baseline: Group, definitions: Definitions) -> Ranking:
    per_bit = is_energy(objective) and not all(same_work(group, baseline) for group in groups)
    rows = pd.DataFrame([describe_group(group) | paired(group, baseline, per_bit) for group in groups])
    margins = rows[margin_name(objective)].dropna()
    order, passed_over = rank(rows, margins, misses_beside(definitions[objective], definitions))
    ranked, late = ([groups[row] for row in part] for part in (order, passed_over))
    return Ranking(objective, groups, baseline, per_bit, identify(groups).join(rows), ranked, late)


def misses_beside(metric: Definition, definitions: Definitions) -> list[str]:
    return [name for name in metric.beside if name in definitions and definitions[name].role == "misses"]


def rank(
    world: pd.DataFrame, scores: "pd.Series[float]", misses: Sequence[str]
) -> tuple[list[int], list[int]]:
    """The rows by falling score, and apart from them those that would lead only by missing the limit."""
    order = list(scores.sort_values(ascending=False, kind="stable").index)
    missed = world.loc[order].filter(list(misses))
    late = (missed > missed.min() + MISSES_ALLOWED).any(axis=1)
    first = next((place for place, row in enumerate(order) if not late[row]), 0)
    return order[first:], order[:first]
