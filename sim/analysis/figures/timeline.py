"""One slot from within: WPT, uplinks, links and CPUs."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection

from sim.analysis.figures.canvas import (
    CaptionedFigure,
    StyledGroups,
    activity_items,
    legend,
    line_item,
    name_panels,
    panel_groups,
    panels,
)
from sim.analysis.figures.style import ACTIVITY_COLOURS, CROSS
from sim.analysis.reading.run import Run
from sim.analysis.reading.settings import gather
from sim.analysis.reading.snapshots import example_slot

_MOST_UAVS = 8
_MOST_CONTROLLERS = 6
_STAGES = (
    ("Waiting", "created_s", "sent_s"),
    ("Sending", "sent_s", "arrived_s"),
    ("Waiting", "arrived_s", "started_s"),
    ("Computing", "started_s", "finished_s"),
)


class _Span(NamedTuple):
    """An activity in one lane of a row. A loss is a span of no length."""

    row: tuple[int, str]
    lane: int
    activity: str
    start_s: float
    end_s: float


def timeline(world: StyledGroups) -> CaptionedFigure | None:
    slot = example_slot(world.longest_run)
    reached = [group for group in world.groups if slot in group.first.recorded]
    groups, which = panel_groups(reached, _MOST_CONTROLLERS)
    spans = [[*_cell_spans(group.first, slot), *_piece_spans(group.first, slot)] for group in groups]
    counts = pd.Series([span.row[0] for of_group in spans for span in of_group]).value_counts()
    if counts.empty:
        return None
    uavs = set(counts.index[:_MOST_UAVS])
    spans = [[span for span in of_group if span.row[0] in uavs] for of_group in spans]
    everything = [span for of_group in spans for span in of_group]
    rows = sorted({span.row for span in everything})

    figure, axes = panels(len(groups), 0.7 + max(1.3, 0.26 * len(rows)))
    for panel, of_group in zip(axes, spans, strict=True):
        _draw(panel, rows, of_group)
        panel.set(xlim=(0, 1.03 * max(span.end_s for span in everything) or 1), xlabel="Time in the slot (s)")
    name_panels(axes, groups)
    activities = {span.activity for span in everything}
    items = activity_items(
        [name for name in ("WPT", "Uplink", "Waiting", "Sending", "Computing") if name in activities]
    )
    if "Lost" in activities:
        items.append(line_item("Lost", **CROSS))
    legend(figure, items)

    caption = f"Slot {slot:,}."
    if any(kind == "cell" for _, kind in rows):
        caption += " A cell's row has the WPT phase, then a lane for each device that uploads."
    if any(kind == "pieces" for _, kind in rows):
        caption += " A UAV's row of pieces has a lane for each one that it computes, from link to CPU."
    if len(counts) > _MOST_UAVS:
        caption += f" The {_MOST_UAVS} busiest of {len(counts)} active UAVs are drawn."
    return CaptionedFigure(figure, caption + which)


def _cell_spans(run: Run, slot: int) -> Iterator[_Span]:
    one, slot_s = range(slot, slot + 1), run.summary.slot_s
    for uav, share in run.tables["uavs"].read(["uav", "wpt_share"], one).to_numpy(float):
        if share > 0:
            yield _Span((int(uav), "cell"), -1, "WPT", 0, share * slot_s)
    uploads = run.tables["devices"].read(["uav", "device", "uplink_start_s", "airtime_share"], one).dropna()
    for uav, device, start_s, share in uploads.to_numpy(float):
        start_s -= slot * slot_s
        yield _Span((int(uav), "cell"), int(device), "Uplink", start_s, start_s + share * slot_s)


def _piece_spans(run: Run, slot: int) -> Iterator[_Span]:
    times = ["created_s", "sent_s", "arrived_s", "started_s", "finished_s", "lost_s"]
    pieces = run.tables["pieces"].read(["source", "target", *times], range(slot, slot + 1))
    pieces[times] = pieces[times].astype(float) - slot * run.summary.slot_s
    for piece in pieces.to_dict("records"):
        row, lane, lost_s = (int(piece["target"]), "pieces"), int(piece["source"]), piece["lost_s"]
        for activity, start, end in _STAGES:
            end_s = lost_s if np.isnan(piece[end]) else piece[end]
            if end_s > piece[start]:
                yield _Span(row, lane, activity, piece[start], end_s)
        if not np.isnan(lost_s):
            yield _Span(row, lane, "Lost", lost_s, lost_s)


def _draw(axes: Axes, rows: list[tuple[int, str]], spans: list[_Span]) -> None:
    boxes, colours = [], []
    for row, members in gather(spans, lambda span: span.row).items():
        lanes = sorted({span.lane for span in members})
        height = 0.84 / max(len(lanes), 2)
        for span in members:
            top = rows.index(row) + height * (lanes.index(span.lane) - len(lanes) / 2)
            bottom = top + 0.88 * height
            if span.activity == "Lost":
                axes.plot(span.end_s, (top + bottom) / 2, **CROSS)
                continue
            left, right = span.start_s, span.end_s
            boxes.append([(left, top), (right, top), (right, bottom), (left, bottom)])
            colours.append(ACTIVITY_COLOURS[span.activity])
    axes.add_collection(PolyCollection(boxes, facecolors=colours, linewidths=0))
    both = len({kind for _, kind in rows}) > 1
    axes.set_yticks(range(len(rows)), [f"UAV {uav} {kind}" if both else f"UAV {uav}" for uav, kind in rows])
    axes.hlines(np.arange(1, len(rows)) - 0.5, 0, 1, "#E0E0E0", lw=0.5, transform=axes.get_yaxis_transform())
    axes.set_ylim(len(rows) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)
