"""Metrics over a key that was varied."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from sim.analysis.figures.canvas import (
    CaptionedFigure,
    LegendItems,
    characters_across,
    legend,
    name_ticks,
    panels,
    scale_for,
    whiskers,
    zeros_sentence,
)
from sim.analysis.figures.style import Style, plain
from sim.analysis.reading.definitions import Definition
from sim.analysis.reading.groups import definitions_of
from sim.analysis.reading.keys import key_title, uniform_ends
from sim.analysis.reading.settings import Value, show
from sim.analysis.reading.sweeps import Sweep
from sim.analysis.tables.summary import means

Points = Mapping[Value, tuple[float, float]]
"""A mean and its interval at each of a key's values."""


def over_key(sweep: Sweep, styles: Mapping[str, Style]) -> CaptionedFigure | None:
    definitions = definitions_of(sweep.groups)
    rows = {group: means(group.metrics) for group in sweep.groups}
    found = {name: np.array([row.get(name, np.nan) for row in rows.values()]) for name in definitions}
    compared = [
        name for name, one in definitions.items() if one.is_compared and np.isfinite(found[name]).any()
    ]
    metrics = [name for name in compared if np.nan_to_num(found[name]).any()]
    if not metrics:
        return None
    values = [value for curve in sweep.curves.values() for value in curve]
    figure, axes = panels(len(metrics), 1.9 if _places(sweep.key, values) else 2.5, share_x=True)
    looks = [styles[next(iter(curve.values())).variant] for curve in sweep.curves.values()]
    for panel, name in zip(axes, metrics, strict=True):
        cells = {group: (row.get(name, np.nan), row.get(f"{name}_ci", np.nan)) for group, row in rows.items()}
        curves = [{value: cells[group] for value, group in curve.items()} for curve in sweep.curves.values()]
        lines = draw_points(panel, sweep.key, curves, looks, definitions[name])
        panel.set(xlabel=plain(panel.get_xlabel()), ylabel=plain(definitions[name].heading, 20))
    items: LegendItems = list(zip(lines, sweep.curves, strict=True))
    legend(figure, items)
    zeros = zeros_sentence([definitions[name] for name in compared if name not in metrics])
    return CaptionedFigure(
        figure, f"{sweep.setting}. Means over seeds, with 95 % intervals where there are several.{zeros}"
    )


def draw_points(
    axes: Axes, key: str, curves: Sequence[Points], styles: Sequence[Style], definition: Definition
) -> list[Line2D]:
    """Draw the curves and label the key's axis. Gives a handle of each curve, for a legend."""
    values = list(dict.fromkeys(value for curve in curves for value in curve))
    numeric = _places(key, values)
    places = numeric or {value: float(place) for place, value in enumerate(values)}
    handles = []
    for order, (curve, style) in enumerate(zip(curves, styles, strict=True)):
        along = sorted(curve, key=places.__getitem__)
        # Words have no order, so their points are set side by side and not joined.
        shift = 0.0 if numeric else 0.5 * ((order + 0.5) / len(curves) - 0.5)
        line = (style if numeric else style._replace(dashes="none")).line
        mean, ci = definition.scale * np.array([curve[value] for value in along], dtype=float).T
        spread = whiskers(mean, ci, definition)
        axes.errorbar([places[value] + shift for value in along], mean, spread, elinewidth=0.8, **line)
        handles.append(Line2D([], [], **line))
    title = key_title(key)
    axes.set_xlabel(f"Mean {Definition(title).noun}" if numeric and isinstance(values[0], str) else title)
    if numeric:
        _numeric_ticks(axes, sorted(set(places.values())))
    else:
        name_ticks(axes, [plain(show(value), 18) for value in values])
    axes.grid()
    return handles


def _places(key: str, values: Sequence[Value]) -> dict[Value, float]:
    """Where the values stand on a numeric axis, if all do. A uniform range stands at its mean."""
    places: dict[Value, float] = {}
    for value in dict.fromkeys(values):
        if isinstance(value, int | float) and not isinstance(value, bool):
            places[value] = float(value)
        elif ends := uniform_ends(key, value):
            places[value] = sum(ends) / 2
        else:
            return {}
    return places if len(set(places.values())) == len(places) else {}


def _numeric_ticks(axes: Axes, ticks: Sequence[float]) -> None:
    labels = [show(tick) for tick in ticks]
    room = np.ptp(ticks) * (max(map(len, labels)) + 1) / characters_across(axes)
    if scale_for(ticks[0], ticks[-1]) == "log":
        axes.set_xscale("log")
    elif np.diff(ticks).min(initial=np.inf) >= room:
        axes.set_xticks(ticks, labels)  # the values themselves, as they fit
    else:
        axes.locator_params(axis="x", nbins=4, integer=all(tick % 1 == 0 for tick in ticks))
