"""Failures, returns and empty batteries, marked along the top of a time axis."""

from collections.abc import Sequence

import pandas as pd
from matplotlib.axes import Axes

from sim.analysis.figures.canvas import LegendItems, StyledGroups, line_item
from sim.analysis.figures.style import FAINT, INK
from sim.analysis.reading.events import events
from sim.analysis.reading.groups import Group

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
        marker = _marker(str(kind))
        marks = axes.scatter(
            alike["x"], [1] * len(alike), 16, list(alike["colour"]), marker=marker, transform=top
        )
        marks.set(clip_on=False, linewidth=0, zorder=5, in_layout=False)
        texts = alike["text"].unique()
        general = str(kind).replace("_", " ").capitalize().replace("Uav", "UAV")
        label = texts[0] if len(texts) == 1 else general
        items.append(line_item(label, color=INK, marker=marker, ms=4, mew=0, ls="none"))
    return items


def _marker(kind: str) -> str:
    """One marker for each kind in every figure: down for what stops, up for what returns, a cross for a battery."""
    node, _, change = kind.partition("_")
    if node == "uav":
        return "v" if change == "fails" else "^"
    if "empty" in change:
        return "X"
    return {"fails": "D", "off": "D", "": "*"}.get(change, "s")
