"""A row per controller and world: means over seeds, and paired differences against a baseline."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from sim.analysis.reading.definitions import Definitions
from sim.analysis.reading.groups import Group, Runs, are_identical
from sim.analysis.tables.intervals import estimate
from sim.analysis.tables.savings import margins, same_work


def summary(runs: Runs, baseline: str | None = None) -> pd.DataFrame:
    """Each metric's mean, and in `METRIC_ci` the half-width of its 95 % interval.

    A baseline adds `pairs`, `METRIC_diff` and each objective's margin, such as `weighted_saving`, all taken seed
    by seed in the same world, and `saving_per`, which is `bit` where the two did different work.
    """
    baselines = runs.baselines(baseline)
    rows: list[dict[str, Any]] = []
    for group in runs.groups:
        row = describe_group(group)
        if baseline is not None:
            row["pairs"] = 0
        if group.world in baselines and group.complete:
            base = baselines[group.world]
            row |= paired(group, base, per_bit=not same_work(group, base))
        rows.append(row)
    return identify(runs.groups).join(pd.DataFrame(rows))


def describe_group(group: Group) -> dict[str, Any]:
    return {"seeds": len(group.runs), **means(group.metrics), **means(group.decision_times)}


def identify(groups: Sequence[Group]) -> pd.DataFrame:
    """The columns that say which group a row is about."""
    rows = [(g.scenario, g.world, g.label, g.name, g.first.summary.queueing, g.first.status) for g in groups]
    names = pd.DataFrame(rows, columns=["scenario", "world", "controller", "name", "queueing", "status"])
    varied = pd.DataFrame([dict(group.values + group.options) for group in groups])
    return names.join(varied.drop(columns=list(names), errors="ignore"))  # `queueing` may itself be varied


def means(by_seed: pd.DataFrame) -> dict[str, float]:
    """Each column's mean and interval. Seeds that gave identical runs are one sample, which has no interval."""
    return _estimates(by_seed[:1] if are_identical(by_seed) else by_seed)


def paired(group: Group, baseline: Group, per_bit: bool) -> dict[str, Any]:
    """Differences and relative margins over the seeds and the metrics that both have."""
    return paired_frames(group.metrics, baseline.metrics, per_bit, group.first.summary.definitions)


def paired_frames(
    own: pd.DataFrame, baseline: pd.DataFrame, per_bit: bool, definitions: Definitions
) -> dict[str, Any]:
    """The same for two frames of metrics by seed."""
    own, baseline = own.align(baseline, join="inner")
    # The same sum, taken in another order, is no difference.
    differences = own.to_numpy(float) - baseline.to_numpy(float)
    differences[abs(differences) < 1e-12 * abs(baseline.to_numpy(float))] = 0
    pairs = pd.DataFrame(differences, own.index, own.columns).add_suffix("_diff")
    pairs = pairs.join(margins(own, baseline, per_bit, definitions))
    basis = {"saving_per": "bit" if per_bit else "slot"} if "total_saving" in pairs else {}
    repeated = are_identical(own) and are_identical(baseline)
    return {"pairs": len(own), **_estimates(pairs[:1] if repeated else pairs), **basis}


def _estimates(by_seed: pd.DataFrame) -> dict[str, float]:
    columns: dict[str, float] = {}
    for name, values in zip(by_seed.columns, by_seed.to_numpy(float).T, strict=True):
        columns |= estimate(values).columns(str(name))
    return columns
