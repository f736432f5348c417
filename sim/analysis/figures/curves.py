"""Quantities over the slots of a run: online learning, backlogs and losses."""

from collections.abc import Callable, Mapping, Sequence
from typing import TypeAlias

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
from sim.analysis.reading.groups import Group
from sim.analysis.reading.run import Run
from sim.analysis.reading.table import thinned

POINTS = 400
_MOST_BANDS = 2

BySlot: TypeAlias = "pd.Series[float]"
Curves = dict[Group, pd.DataFrame]


def rate_ratio(world: StyledGroups) -> CaptionedFigure | None:
    def ratio(column: str) -> Callable[[Run], BySlot]:
        def of(run: Run) -> BySlot:
            bound = run.column("rate_bound_bps", run.recorded)
            return 100 * run.column(column, run.recorded) / bound.where(bound > 0)

        return of

    columns = {
        "Decision taken": "rate_bps",
        "The network's first candidate alone": "first_candidate_rate_bps",
    }
    curves = {title: _averages(world.having("slots", name), ratio(name)) for title, name in columns.items()}
    return _figure(world, curves, "Share of the optimum (%)", "Each slot's rate over its exact optimum.")


def loss(world: StyledGroups) -> CaptionedFigure | None:
    curves = _averages(world.having("slots", "loss"), lambda run: run.column("loss", run.recorded))
    captioned = _figure(world, {"": curves}, "Training loss", "The loss of a controller that learns online.")
    if captioned:
        means = pd.concat(curves.values())["mean"]
        captioned.figure.axes[0].set_yscale(scale_for(means.min(), means.max()))
    return captioned


def backlog(world: StyledGroups) -> CaptionedFigure | None:
    def waiting_mbit(run: Run) -> BySlot:
        return run.tables["uavs"].sums(["backlog_bits"], ["slot"], run.recorded)["backlog_bits"] / 1e6

    curves = _averages(world.having("uavs", "backlog_bits"), waiting_mbit)
    if not any(curve["high"].max() > 0 for curve in curves.values()):
        return None
    return _figure(
        world, {"": curves}, "Backlog (Mbit)", "Unfinished bits in the whole swarm at a slot's start."
    )


def losses(world: StyledGroups) -> CaptionedFigure | None:
    def lost_mbit(run: Run) -> BySlot:
        return run.column("lost_bits", run.recorded).cumsum() / 1e6

    curves = _averages(world.having("slots", "lost_bits"), lost_mbit, smooth=False)
    if not any(curve["high"].max() > 0 for curve in curves.values()):
        return None
    sentence = "Bits lost to failures and empty batteries, by the slot that created them; means over seeds."
    return _figure(world, {"": curves}, "Lost so far (Mbit)", sentence, smooth=False)


def _window(run: Run) -> int:
    """A fiftieth of the planned run, so that interrupted runs are smoothed like the others."""
    return max(1, run.summary.slots // 50)


def _averages(groups: Sequence[Group], series: Callable[[Run], BySlot], smooth: bool = True) -> Curves:
    """For each group with values: the moving `mean` over seeds, and the window's `low` and `high`."""
    curves = {}
    for group in groups:
        by_seed = []
        # Counted back from the last slot, so that a curve ends where its run does.
        shown = sorted(thinned(group.first.recorded[::-1], POINTS))
        for run in group.runs:
            values = series(run)
            window = values.loc[: values.last_valid_index()].rolling(
                _window(run) if smooth else 1, min_periods=1
            )
            parts = {"mean": window.mean, "low": window.min, "high": window.max}
            by_seed.append(pd.DataFrame({name: part().reindex(shown) for name, part in parts.items()}))
        curve = (
            pd.concat(by_seed).groupby(level=0).agg({"mean": "mean", "low": "min", "high": "max"}).dropna()
        )
        if len(curve):
            curves[group] = curve
    return curves


def _figure(
    world: StyledGroups, by_title: Mapping[str, Curves], heading: str, sentence: str, smooth: bool = True
) -> CaptionedFigure | None:
    by_title = {title: curves for title, curves in by_title.items() if curves}
    if not by_title:
        return None
    figure, axes = panels(len(by_title), 2.7)
    first = world.groups[0].first
    warmup = []
    for panel, (title, curves) in zip(axes, by_title.items(), strict=True):
        _draw(world, panel, curves, banded=smooth and len(curves) <= _MOST_BANDS)
        panel.set(xlabel="Slot", ylabel=heading, title=title if len(axes) > 1 else "")
        if 0 < first.summary.warmup_slots < 1.02 * panel.get_xlim()[1]:
            warmup = mark(panel, "End of the warm-up", x=first.summary.warmup_slots)
    drawn = [group for group in world.groups if any(group in curves for curves in by_title.values())]
    legend(figure, world.legend_items(drawn) + warmup)
    if smooth:
        sentence += f" Lines are moving averages over {_window(first):,} slots and all seeds"
        banded = any(len(curves) <= _MOST_BANDS for curves in by_title.values())
        sentence += "; bands reach from the least to the greatest value in that window." if banded else "."
    return CaptionedFigure(figure, sentence)


def _draw(world: StyledGroups, axes: Axes, curves: Curves, banded: bool) -> None:
    for place, (group, curve) in enumerate(curves.items()):
        style = world.style(group)
        axes.plot(curve["mean"], markevery=staggered(len(curve), place, len(curves)), **style.line)
        if banded:
            axes.fill_between(curve.index, curve["low"], curve["high"], color=style.colour, alpha=0.18, lw=0)
    axes.locator_params(axis="x", nbins=5, integer=True)
    axes.grid()
