"""Relative margins over a baseline. Doing less work must never pass for saving energy."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sim.analysis.reading.definitions import Definition, Definitions
from sim.analysis.reading.groups import Group

_ENERGIES = ("energy_weighted_j", "energy_total_j")
_NAMED = {
    "energy_weighted_j": ("weighted_saving", "Weighted saving"),
    "energy_total_j": ("total_saving", "Spent saving"),
    "rate_bps": ("rate_gain", "Rate gain"),
    "cost_s": ("cost_saving", "Cost saving"),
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


def all_agree(rows: pd.DataFrame) -> bool:
    """The same for the means of several controllers."""
    return agree(rows, rows.iloc[[0] * len(rows)].set_axis(rows.index))


def is_energy(metric: str) -> bool:
    """Whether less work would lower it, so that it is compared per bit where the work differs."""
    return metric in _ENERGIES


def margin_name(metric: str) -> str:
    return _NAMED[metric][0] if metric in _NAMED else f"{metric}_margin"


def margin_definitions(definitions: Definitions, per_bit: bool = False) -> dict[str, Definition]:
    margins = {}
    for name in _with_margins(definitions):
        metric = definitions[name]
        kind = "gain" if metric.better == "higher" else "saving"
        title = _NAMED[name][1] if name in _NAMED else f"{metric.title} {kind}"
        title += " per bit" if per_bit and is_energy(name) else ""
        margins[margin_name(name)] = Definition(title, "%", 100, "higher", beside=metric.beside, minimum=None)
    return margins


def margins(
    own: pd.DataFrame, baseline: pd.DataFrame, per_bit: bool, definitions: Definitions
) -> pd.DataFrame:
    """Seed by seed, each margin whose metric the two have. Positive is better."""
    found = {}
    with np.errstate(divide="ignore", invalid="ignore"):
        for name in [name for name in _with_margins(definitions) if name in own]:
            ratio = _compared(own, name, per_bit) / _compared(baseline, name, per_bit)
            found[margin_name(name)] = np.round(definitions[name].sign * (ratio - 1), 12) + 0.0
    return pd.DataFrame(found, index=own.index)


def _with_margins(definitions: Definitions) -> list[str]:
    return [name for name, metric in definitions.items() if name in _NAMED or metric.role == "objective"]


def _compared(by_seed: pd.DataFrame, metric: str, per_bit: bool) -> NDArray[np.float64]:
    values = by_seed[metric].to_numpy(float)
    if not (per_bit and is_energy(metric)):
        return values
    # Weighted energy is a fraction of that spent. WPT counts by the same fraction, or it would swamp the rest.
    fraction = 1.0 if metric == "energy_total_j" else values / by_seed["energy_total_j"].to_numpy(float)
    return np.asarray(fraction * by_seed["joules_per_bit"], dtype=float)
