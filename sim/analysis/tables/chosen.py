"""The summary's rows of some groups, for one figure or table of a paper."""

from collections.abc import Sequence

import pandas as pd

from sim.analysis.reading.definitions import Definition
from sim.analysis.reading.groups import Group, Runs, definitions_of
from sim.analysis.tables.layout import define
from sim.analysis.tables.savings import margin_definitions, same_work
from sim.analysis.tables.summary import describe_group, identify, paired


def chosen_summary(
    runs: Runs, groups: Sequence[Group], baseline: str | None
) -> tuple[pd.DataFrame, dict[str, Definition]]:
    """A row for each of `groups`, and the definitions of the columns that have values.

    The rows stand in one column or on one axis, so if any saving has to be per bit, all are.
    """
    baselines = runs.baselines(baseline)
    pairs = {group: baselines[group.world] for group in groups if group.world in baselines}
    per_bit = not all(same_work(*pair) for pair in pairs.items())
    rows = [describe_group(g) | (paired(g, pairs[g], per_bit) if g in pairs else {}) for g in groups]
    frame = identify(groups).join(pd.DataFrame(rows))
    declared = definitions_of(groups)
    declared |= margin_definitions(declared, per_bit)
    filled = map(str, frame.dropna(axis=1, how="all"))
    return frame, {name: definition for name in filled if (definition := define(name, declared))}
