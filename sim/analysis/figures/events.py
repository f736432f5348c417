"""Failures, returns and empty batteries, marked along the top of a time axis."""

from collections.abc import Sequence

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from sim.analysis.figures.canvas import LegendItems, StyledGroups
from sim.analysis.figures.style import FAINT, INK
from sim.analysis.reading.events import events
from sim.analysis.reading.groups import Group

_MARKERS = "v^XDs*"
_MOST_LINES = 12


def mark_events(
    world: StyledGroups, axes: Axes, groups: Sequence[Group], per_slot: bool = True
) -> LegendItems:
    """Those of each group's lowest seed. An event that only some controllers met has their colour."""
    eventful = [group for group in groups if group.first.tables["events"]]
    found = [events(group.first).assign(colour=world.style(group).colour) for group in eventful]
    if not found:
        return []
    rows = pd.concat(found, ignore_index=True)
    rows["x"] = rows["time_s"] / (groups[0].first.summary.slot_s if per_slot else 1)
    shared = rows.groupby(["time_s", "text"])["colour"].transform("size") >= len(groups)
    rows["colour"] = rows["colour"].mask(shared, INK)
    rows = rows.drop_duplicates(["time_s", "text", "colour"])
    top = axes.get_xaxis_transform()
    if rows["x"].nunique() <= _MOST_LINES:
        axes.vlines(rows["x"], 0, 1, FAINT, linewidth=0.6, transform=top, zorder=1)
    items: LegendItems = []
    for kind, alike in rows.groupby("kind", observed=True, sort=False):
        marker = _MARKERS[_place(str(kind))]
        marks = axes.scatter(
            alike["x"], [1] * len(alike), 16, list(alike["colour"]), marker=marker, transform=top
        )
        marks.set(clip_on=False, linewidth=0, zorder=5, in_layout=False)
        texts = alike["text"].unique()
        general = str(kind).replace("_", " ").capitalize().replace("Uav", "UAV")
        items.append(
            (
                Line2D([], [], color=INK, marker=marker, ms=4, mew=0, ls="none"),
                texts[0] if len(texts) == 1 else general,
            )
        )
    return items


def _place(kind: str) -> int:
    """One marker for each kind in every figure: down for what stops, up for what returns, a cross for a battery."""
    node, _, change = kind.partition("_")
    if node == "uav":
        return 0 if change == "fails" else 1
    return 2 if "empty" in change else 3 if change in ("fails", "off") else 4 if change else 5
