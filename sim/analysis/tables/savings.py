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
_MARGIN_OF = {
    "energy_weighted_j": "weighted_saving",
    "energy_total_j": "total_saving",
    "rate_bps": "rate_gain",
}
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
    savings = 1 - _energies(own, per_bit) / _energies(baseline, per_bit)
    gains = own.filter(["rate_bps"]) / baseline.filter(["rate_bps"]) - 1
    return savings.join(gains).rename(columns=_MARGIN_OF)


def _energies(by_seed: pd.DataFrame, per_bit: bool) -> pd.DataFrame:
    energies = by_seed.filter(["energy_weighted_j", "energy_total_j"])
    if not per_bit or energies.empty:
        return energies
    # Weighted energy is a fraction of that spent. WPT counts by the same fraction, or it would swamp the rest.
    fraction, spent = by_seed["energy_weighted_j"] / by_seed["energy_total_j"], by_seed["joules_per_bit"]
    return energies.assign(energy_weighted_j=fraction * spent, energy_total_j=spent)
