"""Relative margins over a baseline. Doing less work must never pass for saving energy."""

import numpy as np
import pandas as pd

from sim.analysis.reading.definitions import Definition
from sim.analysis.reading.groups import Group

MARGINS = {
    "weighted_saving": Definition("Weighted saving", "%", 100, beside=("violation_rate",)),
    "total_saving": Definition("Spent saving", "%", 100, beside=("violation_rate",)),
    "rate_gain": Definition("Rate gain", "%", 100),
}
_SAVINGS = {"weighted_saving": "energy_weighted_j", "total_saving": "energy_total_j"}
_WORK = ("completed_bps", "task_bits", "energy_wpt_j", "uav_down_s")
_TOLERANCE = 0.01  # the last slot's work ends after the run, more of it under one controller than another


def same_work(own: Group, other: Group) -> bool:
    """Whether, in each seed that both have, their UAVs did the same work and were down as long."""
    return own is other or agree(*(group.metrics.assign(task_bits=group.task_bits) for group in (own, other)))


def agree(own: pd.DataFrame, other: pd.DataFrame) -> bool:
    """The same for two frames of metrics by seed."""
    own, other = own.filter(_WORK).align(other, join="inner")
    return np.allclose(own, other, rtol=_TOLERANCE, atol=0, equal_nan=True)


def margins(own: pd.DataFrame, baseline: pd.DataFrame, per_bit: bool) -> pd.DataFrame:
    """Seed by seed, each margin whose metric the two have. Positive is better."""
    found = {
        name: 1 - _energy(own, metric, per_bit) / _energy(baseline, metric, per_bit)
        for name, metric in _SAVINGS.items()
        if metric in own
    }
    if "rate_bps" in own:
        found["rate_gain"] = own["rate_bps"] / baseline["rate_bps"] - 1
    return pd.DataFrame(found, index=own.index)


def _energy(by_seed: pd.DataFrame, metric: str, per_bit: bool) -> "pd.Series[float]":
    if not per_bit:
        return by_seed[metric]
    # Scaling `joules_per_bit` keeps its rules on which slots and which bits count.
    wpt_j = by_seed.get("energy_wpt_j", 0.0)
    share = (by_seed[metric] + wpt_j) / (by_seed["energy_total_j"] + wpt_j)
    return by_seed["joules_per_bit"] * share
