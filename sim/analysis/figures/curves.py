"""Quantities over the slots of a run: objectives, online learning, backlogs and losses."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

import pandas as pd
from matplotlib.axes import Axes

from sim.analysis.figures.canvas import (
    CaptionedFigure,
    StyledGroups,
    legend,
    mark,
    panels,
    scale_for,
    staggered,
)
from sim.analysis.figures.events import mark_events
from sim.analysis.reading.groups import Group, definitions_of
from sim.analysis.reading.run import Run
from sim.analysis.reading.series import BySlot, column, ratio, series, series_names
from sim.analysis.reading.table import thinned

POINTS = 400
_MOST_BANDS = 2

Curves = dict[Group, pd.DataFrame]


def objectives(world: StyledGroups) -> CaptionedFigure | None:
    """Only where the world changes, or a controller warms up, since otherwise the means say it all."""
    first = world.groups[0].first
    changes = world.having("events", "kind") or first.tables["positions"].last_slot > 0
    if not (changes or first.summary.warmup_slots):
        return None
    by_heading = {
        definition.heading: metric_curves(world.groups, name, definition.scale)
        for name, definition in definitions_of(world.groups).items()
        if definition.role == "objective"
    }
    captioned = _figure(world, by_heading, "Each slot's value.")
    for panel in captioned.figure.axes if captioned else ():
        panel.set_ylim(min(0, panel.dataLim.ymin), 1.08 * panel.dataLim.ymax)
    return captioned


def rate_ratio(world: StyledGroups) -> CaptionedFigure | None:
    def of_optimum(name: str) -> Curves:
        return _averages(world.having("slots", name), lambda run: ratio(run, name, "rate_bound_bps"), 100)

    curves = {
        "Share of the optimum (%)": of_optimum("rate_bps"),
        "The same for the first candidate (%)": of_optimum("first_candidate_rate_bps"),
    }
    return _figure(world, curves, "Each slot's rate over its exact optimum.")


def loss(world: StyledGroups) -> CaptionedFigure | None:
    curves = metric_curves(world.groups, "loss")
    captioned = _figure(world, {"Training loss": curves}, "The loss of a controller that learns online.")
    if captioned:
        means = pd.concat(curves.values())["mean"]
        captioned.figure.axes[0].set_yscale(scale_for(means.min(), means.max()))
    return captioned


def backlog(world: StyledGroups) -> CaptionedFigure | None:
    def waiting_bits(run: Run) -> BySlot:
        return run.tables["uavs"].sums(["backlog_bits"], ["slot"], run.recorded)["backlog_bits"]

    curves = _averages(world.having("uavs", "backlog_bits"), waiting_bits, 1e-6)
    return _figure(world, {"Backlog (Mbit)": curves}, "Unfinished bits in the whole swarm at a slot's start.")


def losses(world: StyledGroups) -> CaptionedFigure | None:
    def so_far(name: str, scale: float) -> Curves:
        return _averages(world.having("slots", name), lambda run: column(run, name).cumsum(), scale, window=1)

    curves = {
        "Lost so far (Mbit)": so_far("lost_bits", 1e-6),
        "Users' tasks lost so far": so_far("tasks_lost", 1),
    }
    return _figure(world, curves, "Lost work, by the slot that created it; means over seeds.", smooth=False)


def metric_curves(groups: Sequence[Group], name: str, scale: float = 1, window: int | None = None) -> Curves:
    having = [group for group in groups if name in series_names(group.first)]
    return _averages(having, partial(series, name=name), scale, window)


def _window(run: Run) -> int:
    """A fiftieth of the planned run, so that interrupted runs are smoothed like the others."""
    return max(1, run.summary.slots // 50)


def _averages(
    groups: Sequence[Group], of: Callable[[Run], BySlot], scale: float, window: int | None = None
) -> Curves:
    """For each group with values: the moving `mean` over seeds, and the window's `low` and `high`."""
    curves = {}
    for group in groups:
        by_seed = []
        # Counted back from the last slot, so that a curve ends where its run does.
        shown = sorted(thinned(group.first.recorded[::-1], POINTS))
        for run in group.runs:
            values = of(run) * scale
            moving = values.loc[: values.last_valid_index()].rolling(window or _window(run), min_periods=1)
            parts = {"mean": moving.mean, "low": moving.min, "high": moving.max}
            by_seed.append(pd.DataFrame({name: part().reindex(shown) for name, part in parts.items()}))
        by_slot = pd.concat(by_seed).groupby(level=0)
        if len(curve := by_slot.agg({"mean": "mean", "low": "min", "high": "max"}).dropna()):
            curves[group] = curve
    return curves


def _figure(
    world: StyledGroups, by_heading: Mapping[str, Curves], sentence: str, smooth: bool = True
) -> CaptionedFigure | None:
    by_heading = {
        heading: curves
        for heading, curves in by_heading.items()
        if any(c["high"].any() for c in curves.values())
    }
    if not by_heading:
        return None
    figure, axes = panels(len(by_heading), 2.7)
    first = world.groups[0].first
    drawn = [group for group in world.groups if any(group in curves for curves in by_heading.values())]
    for panel, (heading, curves) in zip(axes, by_heading.items(), strict=True):
        draw_curves(world, panel, curves, banded=smooth and len(curves) <= _MOST_BANDS)
        panel.set(xlabel="Slot", ylabel=heading)
        marks = mark_events(world, panel, drawn)
        if 0 < first.summary.warmup_slots < 1.02 * panel.get_xlim()[1]:
            marks += mark(panel, "End of the warm-up", x=first.summary.warmup_slots)
    legend(figure, world.legend_items(drawn) + marks)
    if smooth and _window(first) > 1:
        sentence += f" Lines are moving averages over {_window(first):,} slots and all seeds"
        banded = any(len(curves) <= _MOST_BANDS for curves in by_heading.values())
        sentence += "; bands reach from the least to the greatest value in that window." if banded else "."
    return CaptionedFigure(figure, sentence)


def draw_curves(world: StyledGroups, axes: Axes, curves: Curves, banded: bool) -> None:
    """Each curve's `mean`, and the band from its `low` to its `high`."""
    for place, (group, curve) in enumerate(curves.items()):
        style = world.style(group)
        axes.plot(curve["mean"], markevery=staggered(len(curve), place, len(curves)), **style.line)
        if banded:
            axes.fill_between(curve.index, curve["low"], curve["high"], color=style.colour, alpha=0.18, lw=0)
    axes.locator_params(axis="x", nbins=5, integer=True)
    axes.grid()
