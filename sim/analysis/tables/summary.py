"""A row per controller and world: means over seeds, and paired differences against a baseline."""

from collections.abc import Sequence

import pandas as pd

from sim.analysis.reading.groups import Group, Runs
from sim.analysis.tables.intervals import estimate

# A column, the metric that it compares with the baseline's, and the sign that makes better positive.
_MARGINS = {
    "weighted_saving": ("energy_weighted_j", -1),
    "total_saving": ("energy_total_j", -1),
    "rate_gain": ("rate_bps", 1),
}


def summary(runs: Runs, baseline: str | None = None) -> pd.DataFrame:
    """Each metric's mean, and in `METRIC_ci` the half-width of its 95 % interval.

    A baseline adds `pairs`, `METRIC_diff`, `weighted_saving`, `total_saving` and `rate_gain`, all taken seed
    by seed in the same world.
    """
    baselines = runs.baselines(baseline)
    rows = []
    for group in runs.groups:
        row = {"seeds": len(group.runs), **means(group.metrics)}
        if baseline is not None:
            row["pairs"] = 0
        if group.world in baselines and group.first.complete:
            row |= paired(group.metrics, baselines[group.world].metrics)
        rows.append(row)
    return identify(runs.groups).join(pd.DataFrame(rows))


def identify(groups: Sequence[Group]) -> pd.DataFrame:
    """The columns that say which group a row is about."""
    names = pd.DataFrame(
        [
            (g.first.record.scenario, g.world, g.label, g.name, g.first.record.queueing, g.first.status)
            for g in groups
        ],
        columns=["scenario", "world", "controller", "name", "queueing", "status"],
    )
    varied = pd.DataFrame([dict(group.values + group.options) for group in groups])
    return names.join(varied.drop(columns=list(names), errors="ignore"))  # `queueing` may itself be varied


def means(by_seed: pd.DataFrame, suffix: str = "") -> dict[str, float]:
    columns: dict[str, float] = {}
    for name, values in by_seed.items():
        columns |= estimate(values).columns(f"{name}{suffix}")
    return columns


def paired(own: pd.DataFrame, baseline: pd.DataFrame) -> dict[str, float]:
    """Differences and relative margins over the seeds and the metrics that both have."""
    own, baseline = own.align(baseline, join="inner")
    margins = {
        name: sign * (own[metric] - baseline[metric]) / baseline[metric]
        for name, (metric, sign) in _MARGINS.items()
        if metric in own
    }
    return {"pairs": len(own), **means(own - baseline, "_diff"), **means(pd.DataFrame(margins))}
