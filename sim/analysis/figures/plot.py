"""One metric in one panel, at the width of a journal's column or page."""

import warnings
from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sim.analysis.errors import AnalysisError
from sim.analysis.figures import bars, curves, learning, sweeps
from sim.analysis.figures.canvas import COLUMN_IN, WIDTH_IN, LegendItems, StyledGroups, legend
from sim.analysis.figures.events import mark_events
from sim.analysis.figures.files import FORMATS, save
from sim.analysis.figures.style import DASHES, house_style, plain, styles_of
from sim.analysis.pages.files import refuse_unsigned
from sim.analysis.reading.definitions import Definition
from sim.analysis.reading.groups import Group, Runs, definitions_of
from sim.analysis.reading.keys import key_title, value_text
from sim.analysis.reading.selection import Names, require, select, warn_of_hidden, world_keys
from sim.analysis.reading.series import series_names
from sim.analysis.reading.settings import differing_keys, gather, show
from sim.analysis.tables.chosen import chosen_summary
from sim.analysis.tables.overview import shown_definitions

Labels = Mapping[Group, str]

_SIGNATURE = "Plotted by uav-mec-sim"  # not the report's, which removes signed figures that are not its own
_SIZES_IN = {1: (COLUMN_IN, 2.3), 2: (WIDTH_IN, 2.7)}


def plot(
    runs: Runs,
    metric: str,
    over: str | None = None,
    *,
    out: str | PathLike[str] | None = None,
    width: int = 1,
    names: Mapping[str, str] | None = None,
    xlabel: str | None = None,
    ylabel: str | None = None,
    controllers: Sequence[str] = (),
    where: Mapping[str, object] | None = None,
    baseline: str | None = None,
    window: int | None = None,
    log: bool = False,
) -> Figure:
    """Draw `metric` over a varied key, `"time"`, `"training"` or `"controllers"`, and save it if `out` is given.

    By default it is drawn over the one key that was varied, or else as a bar per controller.
    """
    if width not in _SIZES_IN:
        raise AnalysisError(f"A figure is 1 or 2 columns wide, not {width}.")
    if window is not None and window < 1:
        raise AnalysisError(f"A moving average needs a window of at least 1 slot, not {window}.")
    if out is not None and Path(out).suffix.lower() not in FORMATS:
        raise AnalysisError(f"{out} does not end in one of {', '.join(FORMATS)}.")
    groups = select(runs, controllers, where or {})
    keys = [key for key in differing_keys([group.settings for group in groups]) if _is_varied(key, groups)]
    if over is None and len(keys) > 1:
        raise AnalysisError(f"Several keys were varied. Choose one to draw over: {', '.join(keys)}.")
    over = require(over or [*keys, "controllers"][0], [*keys, "time", "training", "controllers"], "axis")
    words = Names(names or {}, runs, [metric, *shown_definitions(runs)])
    own = [*words.own.values()]
    if out is not None:
        refuse_unsigned(Path(out), _SIGNATURE)
    world, labels = _styled(runs, groups, over, words)
    with house_style():
        figure = Figure(figsize=_SIZES_IN[width], layout="constrained")
        axes = figure.add_subplot()
        if over == "time":
            definition, items = _over_time(axes, world, labels, metric, window)
        elif over == "training":
            definition, items = _over_training(axes, world, labels, metric)
        else:
            frame, known = chosen_summary(runs, groups, baseline or runs.first_controller)
            definition, items = known[require(metric, known, "metric")], []
            if over == "controllers":
                ticks = [plain(labels[group], 14, own) for group in groups]
                bars.draw_upright(axes, world, frame, metric, definition, ticks)
            else:
                items = _over_key(axes, world, labels, frame, over, metric, definition)
        axes.set_xlabel(words.own.get(over, axes.get_xlabel()) if xlabel is None else xlabel)
        axes.set_ylabel(plain(words.metric(metric, definition), 28, own) if ylabel is None else ylabel)
        if log:
            _make_logarithmic(axes)
        if items:
            legend(figure, items, own)
        try:
            figure.draw_without_rendering()
        except ValueError as error:
            raise AnalysisError(
                f"A name has mathematics between $ signs that cannot be drawn:{error}"
            ) from None
        if out is not None:
            save(figure, [Path(out)], _SIGNATURE)
    warn_of_hidden(groups, [metric])
    return figure


def _is_varied(key: str, groups: Sequence[Group]) -> bool:
    """Whether one controller met several of its values. Otherwise it merely tells controllers apart."""
    by_label = gather(groups, lambda group: group.label).values()
    return key != "format" and any(len({g.settings.get(key) for g in alike}) > 1 for alike in by_label)


def _styled(runs: Runs, groups: Sequence[Group], over: str, words: Names) -> tuple[StyledGroups, Labels]:
    """Controllers keep the report's colours. Worlds that differ in more than `over` get dashes, and names."""
    others = [key for key in world_keys(groups) if key != over]
    places = {
        g: [f"{words.key(key)} = {value_text(key, g.settings.get(key))}" for key in others] for g in groups
    }
    distinct = list(dict.fromkeys(map(tuple, places.values())))
    if len(distinct) > len(DASHES):
        raise AnalysisError(
            f"These runs also differ in {', '.join(others)}, which makes too many curves for one panel. "
            f"Choose some with --where, such as --where {others[0]}={show(groups[0].settings.get(others[0]))}."
        )
    dashes = {g.world: DASHES[distinct.index(tuple(places[g]))] for g in groups} if others else {}
    labels = {group: ", ".join([words.controller(group, without=over), *places[group]]) for group in groups}
    return StyledGroups(groups, styles_of(runs.groups), dashes), labels


def _make_logarithmic(axes: Axes) -> None:
    # The caps of whiskers are lines too, and may well reach zero.
    lines = [line for line in axes.lines if line.get_marker() != "_"]
    if any((np.asarray(line.get_ydata(), float) <= 0).any() for line in lines):
        warnings.warn("A logarithmic axis leaves out the values that are zero or less.", stacklevel=3)
    axes.set_yscale("log")


def _over_key(
    axes: Axes,
    world: StyledGroups,
    labels: Labels,
    frame: pd.DataFrame,
    key: str,
    metric: str,
    definition: Definition,
) -> LegendItems:
    rows = dict(zip(world.groups, frame[[metric, f"{metric}_ci"]].itertuples(index=False), strict=True))
    values = [group.settings[key] for group in world.groups if key in group.settings]
    lines = gather(world.groups, labels.__getitem__)
    # A controller that lacks the varied option is level with itself at every value.
    points = [
        {value: rows[g] for g in alike for value in values if g.settings.get(key, value) == value}
        for alike in lines.values()
    ]
    styles = [world.style(alike[0]) for alike in lines.values()]
    return list(zip(sweeps.draw_points(axes, key, points, styles, definition), lines, strict=True))


def _over_time(
    axes: Axes, world: StyledGroups, labels: Labels, metric: str, window: int | None
) -> tuple[Definition, LegendItems]:
    known = [name for group in world.groups for name in series_names(group.first)]
    require(metric, known, "value per slot of")
    definition = definitions_of(world.groups).get(metric, Definition(key_title(metric)))
    found = curves.metric_curves(world.groups, metric, definition.scale, window)
    if not found:
        raise AnalysisError(f"No slot of these runs has a value of {metric}.")
    timed = {
        group: curve.set_axis(curve.index * group.first.summary.slot_s) for group, curve in found.items()
    }
    curves.draw_curves(world, axes, timed, banded=False)
    axes.set_xlabel("Time (s)")
    marks = mark_events(world, axes, list(found), per_slot=False)
    return definition, world.legend_items(list(found), labels) + marks


def _over_training(
    axes: Axes, world: StyledGroups, labels: Labels, metric: str
) -> tuple[Definition, LegendItems]:
    known = learning.learning_definitions(world.groups)
    if not known:
        raise AnalysisError(
            "None of these controllers was trained before its run, so none has a learning curve."
        )
    definition = known[require(metric, known, "learning curve of")]
    found = learning.training_curves(world.groups, metric, definition.scale)
    if not found:
        raise AnalysisError(f"No evaluation during training has a value of {metric} in every seed.")
    learning.draw_training(world, axes, found)
    return definition, world.legend_items(list(found), labels)
