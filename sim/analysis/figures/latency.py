"""Slots one by one: the distribution of their latencies, and the first few side by side."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from sim.analysis.figures.canvas import (
    CaptionedFigure,
    Floats,
    LegendItems,
    StyledGroups,
    legend,
    line_item,
    mark,
    panels,
    scale_for,
)
from sim.analysis.figures.style import CROSS
from sim.analysis.reading.groups import Group
from sim.analysis.tables.intervals import estimate
from sim.analysis.tables.section import number

_FIRST_SLOTS = 5
_MOST_SIDE_BY_SIDE = 6


def distribution(world: StyledGroups) -> CaptionedFigure | None:
    latencies_s = {
        group: np.concatenate([run.column("latency_s").dropna() for run in group.runs])
        for group in world.having("slots", "latency_s")
    }
    latencies_s = {group: values for group, values in latencies_s.items() if values.size}
    if not latencies_s:
        return None
    figure, items = draw_distribution(world, latencies_s)
    for place, group in enumerate(latencies_s):
        if (lost := estimate(group.metric("lost_share")).mean) > 0:
            items[place] = (items[place][0], f"{group.name}, {number(100 * lost, 2)} % of bits lost")
    figure.axes[0].set(xlabel="Mean latency of a slot (s)", ylabel="Slots at or below it (%)")
    legend(figure, items + _limit(world, figure.axes[0], "x"))
    return CaptionedFigure(
        figure, "All seeds together. Latency covers completed bits; the legend names any losses."
    )


def draw_distribution(world: StyledGroups, samples: Mapping[Group, Floats]) -> tuple[Figure, LegendItems]:
    """The share of each group's sample that is at or below each value. Infinite values are never reached."""
    shares = np.linspace(0, 1, 1001)
    quantiles = {
        group: np.quantile(sample, shares, method="inverted_cdf") for group, sample in samples.items()
    }
    figure, (axes,) = panels(1, 2.8)
    for group, values in quantiles.items():
        axes.plot(values, 100 * shares, markevery=(100, 200), **world.style(group).line)
    table = np.array(list(quantiles.values()))
    if (drawn := table[:, 100:][np.isfinite(table[:, 100:])]).size:  # from the lowest tenth on
        axes.set_xscale(scale_for(drawn.min(), drawn.max()))
    axes.set_ylim(-5, 105)
    axes.grid()
    return figure, world.legend_items(list(samples))


def first_slots(world: StyledGroups) -> CaptionedFigure | None:
    groups = [group for group in world.having("slots", "latency_s") if group.first.measured]
    seed = min((group.first.summary.seed for group in groups), default=None)
    groups = [group for group in groups if group.first.summary.seed == seed]
    slots = max((group.first.measured for group in groups), key=len, default=range(0))[:_FIRST_SLOTS]
    if not any(group.first.column("latency_s", slots).notna().any() for group in groups):
        return None
    figure, (energy, latency) = panels(2) if len(groups) <= _MOST_SIDE_BY_SIDE else panels(2, 1.9, across=1)
    any_late = _slot_bars(world, groups, slots, energy, "energy_weighted_j")
    _slot_bars(world, groups, slots, latency, "latency_s")
    energy.set_ylabel("Weighted energy (J)")
    latency.set_ylabel("Latency (s)")
    items: LegendItems = [(Patch(**world.style(group).bar), group.name) for group in groups]
    if any_late:
        items.append(line_item("Violation", **CROSS))
    legend(figure, items + _limit(world, latency, "y"))
    return CaptionedFigure(figure, f"The first {len(slots)} measured slots of seed {seed}.")


def _slot_bars(world: StyledGroups, groups: list[Group], slots: range, axes: Axes, column: str) -> bool:
    """Draw a bar per slot and controller, and say whether any is a violation."""
    width, any_late = 0.8 / len(groups), False
    for place, group in enumerate(groups):
        values = group.first.column(column, slots).fillna(0)
        late = (group.first.column("violated", slots) == 1).to_numpy()
        centres = values.index.to_numpy() - 0.4 + (place + 0.5) * width
        axes.bar(centres, values, width, **world.style(group).bar)
        if late.any():
            any_late = True
            axes.plot(centres[late], values[late], clip_on=False, **CROSS)
    axes.set(xlabel="Slot", xticks=slots)
    axes.grid(axis="y")
    return any_late


def _limit(world: StyledGroups, axes: Axes, direction: str) -> LegendItems:
    limit_s = world.groups[0].first.summary.latency_limit_s
    return mark(axes, f"Limit, {number(limit_s)} s", **{direction: limit_s}) if limit_s else []
