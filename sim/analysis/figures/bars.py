"""Metrics as a bar per controller. Each stands beside those without which it would mislead."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from sim.analysis.figures.canvas import (
    LINE_IN,
    CaptionedFigure,
    Floats,
    StyledGroups,
    legend,
    mark,
    name_ticks,
    panels,
    whiskers,
    zeros_sentence,
)
from sim.analysis.figures.style import BACKING, INK, plain
from sim.analysis.reading.definitions import Definition
from sim.analysis.reading.groups import Group, definitions_of
from sim.analysis.tables.common_slots import common_slots
from sim.analysis.tables.overview import caveats, metric_groups, shown_definitions, with_companions
from sim.analysis.tables.rounding import rounded
from sim.analysis.tables.section import UNDEFINED, number
from sim.analysis.tables.summary import summary

_ENERGY = ("energy_weighted_j", "energy_total_j")
_DRAWN = {*_ENERGY, "latency_s", "rate_bps", "completed_bps", "uav_down_s"}
_MOST_ACROSS = 4
_WHISKERS: dict[str, Any] = {"fmt": "none", "ecolor": "#777777", "elinewidth": 0.9, "capsize": 2}


def energy(world: StyledGroups) -> CaptionedFigure | None:
    return _bars(world, summary(world.runs), _ENERGY, "Means over the measured slots.")


def common_energy(world: StyledGroups) -> CaptionedFigure | None:
    if len(world.groups) < 2 or len(frame := common_slots(world.runs)) < 2:
        return None
    slots = f"{frame['common_slots'].iloc[0]:,} of {frame['measured_slots'].iloc[0]:,} slots"
    caption = f"Means over the {slots} in which all had work and met the limit; violations over all slots."
    if not frame["included"].all():
        caption += " A controller marked n/a is nearly always late or without work, and set aside."
    return _bars(world, frame, _ENERGY, caption)


def violations(world: StyledGroups) -> CaptionedFigure | None:
    frame = summary(world.runs)
    dead = ", or if no UAV is alive" if _has(frame, "dead_slots") else ""
    caption = f"A slot is a violation if it is over the limit or loses bits{dead}."
    drawn = _bars(world, frame, ("violation_rate", "latency_s"), caption)
    if drawn and (limit_s := world.groups[0].first.summary.latency_limit_s):
        for latency in [axes for axes in drawn.figure.axes if axes.get_label() == "latency_s"]:
            latency.set_xlim(right=max(latency.get_xlim()[1], 1.05 * limit_s))
            legend(drawn.figure, mark(latency, f"Latency limit, {number(limit_s)} s", x=limit_s))
    return drawn


def gap(world: StyledGroups) -> CaptionedFigure | None:
    caption = (
        "The weighted energy of the slots that met the limit, above a proven lower bound on their sum. The "
        "optimum lies between the two. It is n/a where those slots are under 95 % of the feasible ones."
    )
    return _bars(world, summary(world.runs), ["energy_gap"], caption)


def other_tables(groups: Sequence[Group]) -> list[str]:
    """The titles of the declared tables that none of the figures here draws, such as a new tier's."""
    tables = metric_groups(definitions_of(groups))
    return [title for title, names in tables.items() if _DRAWN.isdisjoint(names)]


def declared(world: StyledGroups, title: str) -> CaptionedFigure | None:
    frame, definitions = summary(world.runs), definitions_of(world.groups)
    in_table = metric_groups(definitions)[title]
    names = [name for name in in_table if definitions[name].better and _has(frame, name)]
    return _bars(world, frame, names, "Means over the measured slots.") if names else None


def rate(world: StyledGroups) -> CaptionedFigure | None:
    frame = summary(world.runs)
    metrics = ["rate_bps", "rate_ratio"] if _has(frame, "rate_ratio") else ["rate_bps"]
    return _bars(world, frame, metrics, "Means over the measured slots.")


def _has(frame: pd.DataFrame, column: str) -> bool:
    return column in frame and bool(frame[column].notna().any())


def _bars(
    world: StyledGroups, frame: pd.DataFrame, metrics: Sequence[str], caption: str
) -> CaptionedFigure | None:
    """A panel for each of `metrics` and their companions, if any row has the first of them."""
    definitions = shown_definitions(world.runs)
    if metrics[0] not in definitions or not _has(frame, metrics[0]):
        return None
    columns = with_companions(metrics, definitions)
    zeros = [name for name in columns if _has(frame, name) and not frame[name].any()]
    columns = [name for name in columns if _has(frame, name) and name not in zeros]
    if not columns:
        return None
    styles = {group.name: world.style(group) for group in world.groups}
    names = [plain(name, 28) for name in frame["name"]]
    # The vertical axis is in inches, so that each row is as high as its own name.
    heights_in = np.array([0.1 + LINE_IN * (name.count("\n") + 1) for name in names])
    rows = heights_in.cumsum() - heights_in / 2
    figure, axes = panels(len(columns), 0.7 + heights_in.sum(), across=_MOST_ACROSS)
    across = math.ceil(len(axes) / math.ceil(len(axes) / _MOST_ACROSS))
    for place, (panel, column) in enumerate(zip(axes, columns, strict=True)):
        definition = definitions[column]
        means, cis = frame.reindex(columns=[column, f"{column}_ci"]).to_numpy(float).T * definition.scale
        for row, mean, name in zip(rows, np.nan_to_num(means), frame["name"], strict=True):
            panel.barh(row, mean, height=0.17, **styles[name].bar)
        _annotate(panel, rows, means, cis, definition)
        panel.set_yticks(rows, [] if place % across else names)
        panel.set(xlabel=plain(definition.heading, 75 // across), label=column, ylim=(heights_in.sum(), 0))
    caption += zeros_sentence([definitions[name] for name in zeros])
    return CaptionedFigure(figure, f"{caption} {caveats(columns, definitions)}".strip())


def draw_upright(
    axes: Axes,
    world: StyledGroups,
    frame: pd.DataFrame,
    metric: str,
    definition: Definition,
    labels: Sequence[str],
) -> None:
    """A bar for each of the world's groups, which are the rows of `frame`, as papers draw them."""
    means, cis = frame[[metric, f"{metric}_ci"]].to_numpy(float).T * definition.scale
    for place, (group, mean) in enumerate(zip(world.groups, means, strict=True)):
        axes.bar(place, mean, 0.6, **world.style(group).bar)
        if np.isnan(mean):
            axes.text(place, 0.02, UNDEFINED, ha="center", transform=axes.get_xaxis_transform())
    axes.errorbar(range(len(means)), means, whiskers(means, cis, definition), **_WHISKERS)
    name_ticks(axes, labels)
    axes.grid(axis="y")


def _annotate(axes: Axes, rows: Floats, means: Floats, cis: Floats, definition: Definition) -> None:
    """Add each bar's interval and value, and leave room for them."""
    spread = whiskers(means, cis, definition)
    if np.isfinite(cis).any():
        axes.errorbar(means, rows, xerr=spread, **_WHISKERS)
    ends = np.maximum(np.nan_to_num(means) + np.nan_to_num(spread[1]), 0)
    for row, mean, ci, end in zip(rows, means, cis, ends, strict=True):
        text = rounded(mean / definition.scale, ci / definition.scale, definition).value_text
        label = axes.annotate(text, (end, row), (3, 0), textcoords="offset points")
        label.set(va="center", fontsize=7, color=INK, bbox=BACKING, in_layout=False)
    # A share of a millionth is rounding, and should not fill its panel.
    reach = max(ends.max(), 0.01 if definition.is_share else 0) if ends.any() else 1.0
    axes.set_xlim(0, 1.4 * reach)
    axes.locator_params(axis="x", nbins=4)
    if definition.is_share and 70 < reach < 110:
        axes.set_xticks([0, 50, 100])
    axes.tick_params(axis="y", length=0)
