"""Metrics over a key that was varied."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from sim.analysis.figures.canvas import CaptionedFigure, LegendItems, legend, panels, scale_for, whiskers
from sim.analysis.figures.style import Style, plain
from sim.analysis.reading.groups import definitions_of
from sim.analysis.reading.settings import Value, short_key, show
from sim.analysis.reading.sweeps import Sweep
from sim.analysis.tables.summary import means


def over_key(sweep: Sweep, styles: Mapping[str, Style]) -> CaptionedFigure | None:
    definitions = definitions_of(sweep.groups)
    rows = {group: means(group.metrics) for group in sweep.groups}
    filled = {name for row in rows.values() for name, mean in row.items() if np.isfinite(mean)}
    metrics = [name for name, definition in definitions.items() if definition.is_compared and name in filled]
    if not metrics:
        return None
    values = list(dict.fromkeys(value for curve in sweep.curves.values() for value in curve))
    numeric = all(isinstance(value, int | float) and not isinstance(value, bool) for value in values)
    places = {value: float(value or 0) if numeric else place for place, value in enumerate(values)}
    figure, axes = panels(len(metrics), 1.9 if numeric else 2.5, share_x=True)
    items: LegendItems = []
    for order, (name, curve) in enumerate(sweep.curves.items()):
        points = sorted(curve, key=places.__getitem__)
        line = styles[curve[points[0]].variant].line
        # Words have no order, so their points are set side by side and not joined.
        shift = 0.0 if numeric else 0.5 * ((order + 0.5) / len(sweep.curves) - 0.5)
        line |= {} if numeric else {"linestyle": "none"}
        for panel, metric in zip(axes, metrics, strict=True):
            mean, ci = (
                definitions[metric].scale
                * np.array([rows[curve[value]].get(column, np.nan) for value in points])
                for column in (metric, f"{metric}_ci")
            )
            spread = whiskers(mean, ci, definitions[metric])
            panel.errorbar([places[value] + shift for value in points], mean, spread, elinewidth=0.8, **line)
        items.append((Line2D([], [], **line), name))
    for panel, metric in zip(axes, metrics, strict=True):
        panel.set(xlabel=plain(short_key(sweep.key)), ylabel=plain(definitions[metric].heading, 26))
        if not panel.dataLim.intervaly.any():
            panel.set_ylim(-0.05, 1)
        _scale(panel, places, numeric)
        panel.grid()
    legend(figure, items)
    return CaptionedFigure(
        figure, f"{sweep.setting}. Means over seeds, with 95 % intervals where there are several."
    )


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
