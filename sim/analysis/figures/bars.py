"""Metrics as a bar per controller. Each stands beside those without which it would mislead."""

from collections.abc import Sequence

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
    panels,
    whiskers,
)
from sim.analysis.figures.style import BACKING, INK, plain
from sim.analysis.reading.definitions import Definition
from sim.analysis.reading.groups import Runs
from sim.analysis.tables.common_slots import common_slots
from sim.analysis.tables.overview import caveats, shown_definitions, with_companions
from sim.analysis.tables.section import number
from sim.analysis.tables.summary import summary

_ENERGY = ("energy_weighted_j", "energy_total_j")


def energy(world: StyledGroups) -> CaptionedFigure | None:
    return _bars(world, summary(_runs(world)), _ENERGY, "Means over the measured slots.")


def common_energy(world: StyledGroups) -> CaptionedFigure | None:
    if len(world.groups) < 2 or len(frame := common_slots(_runs(world))) < 2:
        return None
    slots = f"{frame['common_slots'].iloc[0]:,} of {frame['measured_slots'].iloc[0]:,} slots"
    caption = f"Means over the {slots} in which all had work and met the limit; violations over all slots."
    if not frame["included"].all():
        caption += " A controller marked n/a is nearly always late or without work, and set aside."
    return _bars(world, frame, _ENERGY, caption)


def violations(world: StyledGroups) -> CaptionedFigure | None:
    frame = summary(_runs(world))
    dead = ", or if no UAV is alive" if _has(frame, "dead_slots") else ""
    caption = f"A slot is a violation if it is over the limit or loses bits{dead}."
    drawn = _bars(world, frame, ("violation_rate", "latency_s"), caption)
    if drawn and (limit_s := world.groups[0].first.summary.latency_limit_s):
        latency = drawn.figure.axes[1]
        latency.set_xlim(right=max(latency.get_xlim()[1], 1.05 * limit_s))
        legend(drawn.figure, mark(latency, f"Latency limit, {number(limit_s)} s", x=limit_s))
    return drawn


def gap(world: StyledGroups) -> CaptionedFigure | None:
    caption = (
        "The weighted energy of the slots that met the limit, above a proven lower bound on their sum. The "
        "optimum lies between the two. It is n/a where those slots are under 95 % of the feasible ones."
    )
    return _bars(world, summary(_runs(world)), ["energy_gap"], caption)


def rate(world: StyledGroups) -> CaptionedFigure | None:
    frame = summary(_runs(world))
    metrics = ["rate_bps", "rate_ratio"] if _has(frame, "rate_ratio") else ["rate_bps"]
    return _bars(world, frame, metrics, "Means over the measured slots.")


def _runs(world: StyledGroups) -> Runs:
    return Runs((), tuple(world.groups), ())


def _has(frame: pd.DataFrame, column: str) -> bool:
    return column in frame and bool(frame[column].notna().any())


def _bars(
    world: StyledGroups, frame: pd.DataFrame, metrics: Sequence[str], caption: str
) -> CaptionedFigure | None:
    """A panel for each of `metrics` and their companions, if any row has the first of them."""
    definitions = shown_definitions(_runs(world))
    if metrics[0] not in definitions or not _has(frame, metrics[0]):
        return None
    columns = with_companions(metrics, definitions)
    styles = {group.name: world.style(group) for group in world.groups}
    names = [plain(name, 28) for name in frame["name"]]
    # The vertical axis is in inches, so that each row is as high as its own name.
    heights_in = np.array([0.1 + LINE_IN * (name.count("\n") + 1) for name in names])
    rows = heights_in.cumsum() - heights_in / 2
    figure, axes = panels(len(columns), 0.7 + heights_in.sum(), across=len(columns))
    for panel, column in zip(axes, columns, strict=True):
        definition = definitions[column]
        means, cis = frame.reindex(columns=[column, f"{column}_ci"]).to_numpy(float).T * definition.scale
        for row, mean, name in zip(rows, np.nan_to_num(means), frame["name"], strict=True):
            panel.barh(row, mean, height=0.17, **styles[name].bar)
        _annotate(panel, rows, means, cis, definition)
        panel.set_yticks(rows, names if panel is axes[0] else [])
        panel.set(xlabel=plain(definition.heading, 75 // len(columns)), ylim=(heights_in.sum(), 0))
    return CaptionedFigure(figure, f"{caption} {caveats(columns, definitions)}".strip())


def _annotate(axes: Axes, rows: Floats, means: Floats, cis: Floats, definition: Definition) -> None:
    """Add each bar's interval and value, and leave room for them."""
    spread = whiskers(means, cis, definition)
    if np.isfinite(cis).any():
        axes.errorbar(means, rows, xerr=spread, fmt="none", ecolor="#777777", elinewidth=0.9, capsize=2)
    ends = np.maximum(np.nan_to_num(means) + np.nan_to_num(spread[1]), 0)
    for row, mean, end in zip(rows, means, ends, strict=True):
        label = axes.annotate(number(mean, definition.digits), (end, row), (3, 0), textcoords="offset points")
        label.set(va="center", fontsize=7, color=INK, bbox=BACKING, in_layout=False)
    # A share of a millionth is rounding, and should not fill its panel.
    reach = max(ends.max(), 0.01 if definition.is_share else 0) if ends.any() else 1.0
    axes.set_xlim(0, 1.4 * reach)
    axes.locator_params(axis="x", nbins=4)
    if definition.is_share and 70 < reach < 110:
        axes.set_xticks([0, 50, 100])
    axes.tick_params(axis="y", length=0)
