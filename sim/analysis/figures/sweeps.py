"""Metrics over a key that was varied."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from sim.analysis.figures.canvas import Entries, Plate, legend, panels, scale_for, whiskers
from sim.analysis.figures.style import Look, plain
from sim.analysis.reading.groups import Group
from sim.analysis.reading.settings import Value, Values, describe, short_key, show
from sim.analysis.tables.intervals import estimate
from sim.analysis.tables.quantities import QUANTITIES

_METRICS = (
    *("energy_weighted_j", "energy_total_j", "violation_rate", "latency_s", "lost_share", "energy_gap"),
    *("rate_bps", "rate_ratio"),
)


class Sweep(NamedTuple):
    """A key, where it was varied, and for each curve's name its groups by the key's value."""

    key: str
    setting: str
    curves: dict[str, dict[Value, Group]]


def find_sweeps(groups: Sequence[Group]) -> Iterator[list[Sweep]]:
    """For each key varied in one scenario's groups: a sweep per setting of the world's other keys."""
    complete = [group for group in groups if group.first.complete]
    for key in dict.fromkeys(key for group in complete for key, _ in group.values + group.options):
        settings: dict[str, Sweep] = {}
        for group in complete:
            value = dict(group.values + group.options).get(key)
            if value is not None:
                setting = _without(key, group.first.record.scenario, group.values)
                curves = settings.setdefault(setting, Sweep(key, setting, {})).curves
                curves.setdefault(_without(key, group.label, group.options), {})[value] = group
        yield [sweep for sweep in settings.values() if any(len(curve) > 1 for curve in sweep.curves.values())]


def _without(key: str, name: str, values: Values) -> str:
    return ", ".join([name, *describe(tuple(pair for pair in values if pair[0] != key))])


def over_key(sweep: Sweep, looks: Mapping[str, Look]) -> Plate | None:
    groups = [group for curve in sweep.curves.values() for group in curve.values()]
    metrics = [name for name in _METRICS if any(group.metric(name).notna().all() for group in groups)]
    if not metrics:
        return None
    values = list(dict.fromkeys(value for curve in sweep.curves.values() for value in curve))
    numeric = all(isinstance(value, int | float) and not isinstance(value, bool) for value in values)
    places = {value: float(value or 0) if numeric else place for place, value in enumerate(values)}
    figure, axes = panels(len(metrics), 2.1 if numeric else 2.6, share_x=True)
    entries: Entries = []
    for order, (name, curve) in enumerate(sweep.curves.items()):
        points = sorted(curve, key=places.__getitem__)
        line = looks[curve[points[0]].variant].line
        # Words have no order, so their points are set side by side and not joined.
        shift = 0.0 if numeric else 0.5 * ((order + 0.5) / len(sweep.curves) - 0.5)
        line |= {} if numeric else {"linestyle": "none"}
        for panel, metric in zip(axes, metrics, strict=True):
            estimates = np.array([estimate(curve[value].metric(metric)) for value in points])
            mean, ci = estimates.T * QUANTITIES[metric].scale
            spread = whiskers(mean, ci, QUANTITIES[metric])
            panel.errorbar([places[value] + shift for value in points], mean, spread, elinewidth=0.8, **line)
        entries.append((Line2D([], [], **line), name))
    for panel, metric in zip(axes, metrics, strict=True):
        panel.set(xlabel=plain(short_key(sweep.key)), ylabel=QUANTITIES[metric].heading)
        if not panel.dataLim.intervaly.any():
            panel.set_ylim(-0.05, 1)
        _scale(panel, places, numeric)
        panel.grid()
    legend(figure, entries)
    return Plate(figure, f"{sweep.setting}. Means over seeds, with 95 % intervals where there are several.")


def _scale(axes: Axes, places: Mapping[Value, float], numeric: bool) -> None:
    ticks = list(places.values())
    if not numeric:
        labels = [plain(show(value), 18) for value in places]
        crowded = len(labels) * max(map(len, labels)) > 24
        axes.set_xticks(ticks, labels, rotation=90 if crowded else 0)
        axes.set_xlim(-0.5, len(ticks) - 0.5)
    elif scale_for(min(ticks), max(ticks)) == "log":
        axes.set_xscale("log")
    elif np.diff(sorted(ticks)).min() >= np.ptp(ticks) * max(len(show(value)) + 1 for value in places) / 22:
        axes.set_xticks(ticks, [show(value) for value in places])  # the values themselves, as they fit
    else:
        axes.locator_params(axis="x", nbins=4, integer=all(tick % 1 == 0 for tick in ticks))
