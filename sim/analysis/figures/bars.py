"""Metrics as a bar per controller. Energy always stands beside violations, and latency beside lost bits."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sim.analysis.figures.canvas import LINE_IN, Floats, Plate, World, legend, mark, panels, whiskers
from sim.analysis.figures.style import BACKING, INK, plain
from sim.analysis.reading.groups import Runs
from sim.analysis.tables.common_slots import common_slots
from sim.analysis.tables.quantities import QUANTITIES, WEIGHTED_ENERGY, Quantity
from sim.analysis.tables.section import number
from sim.analysis.tables.summary import summary

_ENERGY = ("energy_weighted_j", "energy_total_j", "violation_rate")


def energy(world: World) -> Plate | None:
    figure = _bars(world, summary(_runs(world)), _ENERGY)
    return Plate(figure, f"Means over all measured slots. {WEIGHTED_ENERGY}") if figure else None


def common_energy(world: World) -> Plate | None:
    if len(world.groups) < 2:
        return None
    frame = common_slots(_runs(world))
    if len(frame) < 2 or not (figure := _bars(world, frame, _ENERGY)):
        return None
    slots = f"{frame['common_slots'].iloc[0]:,} of {frame['measured_slots'].iloc[0]:,} slots"
    late = "" if frame["included"].all() else " A controller marked n/a is nearly always late, and set aside."
    return Plate(
        figure, f"Energy over the {slots} in which all met the limit; violations over all slots.{late}"
    )


def violations(world: World) -> Plate | None:
    figure = _bars(world, summary(_runs(world)), ("violation_rate", "latency_s", "lost_share"))
    if figure is None:
        return None
    if limit_s := world.groups[0].first.record.latency_limit_s:
        latency = figure.axes[1]
        latency.set_xlim(right=max(latency.get_xlim()[1], 1.05 * limit_s))
        legend(figure, mark(latency, f"Latency limit, {number(limit_s)} s", x=limit_s))
    return Plate(
        figure, "A slot is a violation if it is over the limit or loses bits. Latency covers completed bits."
    )


def gap(world: World) -> Plate | None:
    figure = _bars(world, summary(_runs(world)), ("energy_gap", "violation_rate"))
    caption = (
        "Weighted energy above each slot's exact optimum, over the slots that met the limit. "
        "It is n/a where those are under 95 % of the feasible slots."
    )
    return Plate(figure, caption) if figure else None


def rate(world: World) -> Plate | None:
    frame = summary(_runs(world))
    figure = _bars(world, frame, ["rate_bps", "rate_ratio"] if _has(frame, "rate_ratio") else ["rate_bps"])
    caption = "The mean weighted rate. The optimum is each slot's best binary decision."
    return Plate(figure, caption) if figure else None


def _runs(world: World) -> Runs:
    return Runs((), tuple(world.groups), ())


def _has(frame: pd.DataFrame, column: str) -> bool:
    return column in frame and bool(frame[column].notna().any())


def _bars(world: World, frame: pd.DataFrame, columns: Sequence[str]) -> Figure | None:
    """A panel for each of `columns`, if any row has the first of them."""
    if not _has(frame, columns[0]):
        return None
    looks = {group.name: world.look(group) for group in world.groups}
    names = [plain(name, 28) for name in frame["name"]]
    # The vertical axis is in inches, so that each row is as high as its own name.
    heights_in = np.array([0.1 + LINE_IN * (name.count("\n") + 1) for name in names])
    rows = heights_in.cumsum() - heights_in / 2
    figure, axes = panels(len(columns), 0.7 + heights_in.sum())
    for panel, column in zip(axes, columns, strict=True):
        quantity = QUANTITIES[column]
        means, cis = frame.reindex(columns=[column, f"{column}_ci"]).to_numpy(float).T * quantity.scale
        for row, mean, name in zip(rows, np.nan_to_num(means), frame["name"], strict=True):
            panel.barh(row, mean, height=0.17, **looks[name].bar)
        _annotate(panel, rows, means, cis, quantity)
        panel.set_yticks(rows, names if panel is axes[0] else [])
        panel.set(xlabel=quantity.heading, ylim=(heights_in.sum(), 0))
    return figure


def _annotate(axes: Axes, rows: Floats, means: Floats, cis: Floats, quantity: Quantity) -> None:
    """Add each bar's interval and value, and leave room for them."""
    spread = whiskers(means, cis, quantity)
    if np.isfinite(cis).any():
        axes.errorbar(means, rows, xerr=spread, fmt="none", ecolor="#777777", elinewidth=0.9, capsize=2)
    ends = np.maximum(np.nan_to_num(means) + np.nan_to_num(spread[1]), 0)
    for row, mean, end in zip(rows, means, ends, strict=True):
        label = axes.annotate(number(mean, quantity.digits), (end, row), (3, 0), textcoords="offset points")
        label.set(va="center", fontsize=7, color=INK, bbox=BACKING, in_layout=False)
    # A share of a millionth is rounding, and should not fill its panel.
    reach = max(ends.max(), 0.01 if quantity.unit.startswith("%") else 0) if ends.any() else 1.0
    axes.set_xlim(0, 1.4 * reach)
    axes.locator_params(axis="x", nbins=4)
    if quantity.unit.startswith("%") and 70 < reach < 110:
        axes.set_xticks([0, 50, 100])
    axes.tick_params(axis="y", length=0)
