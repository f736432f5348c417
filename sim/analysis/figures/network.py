"""The range graph from above, with the bits that flow over it and the devices under it."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from numpy.typing import NDArray

from sim.analysis.figures.canvas import (
    CaptionedFigure,
    Floats,
    LegendItems,
    StyledGroups,
    legend,
    line_item,
    panel_groups,
)
from sim.analysis.figures.maps import draw_lines, map_panels
from sim.analysis.figures.style import ACTIVITY_COLOURS, BACKING, FAINT, INK
from sim.analysis.reading import snapshots
from sim.analysis.reading.run import Run
from sim.analysis.tables.section import number

_MEAN_SLOTS = 1000
_MOST_LABELLED = 20
_MOST_ARROWS = 60
_LEAST_FLOW = 0.01  # of the largest
_BEND = 0.12
_MIDDLE = 6
_UPLOADING = ACTIVITY_COLOURS["Uplink"]


class _Layout(NamedTuple):
    uavs: Floats
    devices: Floats
    links: NDArray[np.int64]
    flows: pd.DataFrame  # source, target and Mbit per slot
    uploading: NDArray[np.bool_]


def range_graph(world: StyledGroups) -> CaptionedFigure | None:
    first = world.longest_run
    slot = snapshots.example_slot(first)
    reached = [g for g in world.groups if slot in g.first.recorded and g.first.tables["positions"]]
    # Without a swarm or cells, the figure of users' tasks shows the graph.
    if not reached or not (world.having("slots", "task_bits") or world.having("devices", "uav")):
        return None
    averaged = all(snapshots.is_fixed(group.first) for group in reached) and bool(first.measured)
    crowded = len(snapshots.places(first, 0)["uav"]) > _MOST_LABELLED
    groups, which = panel_groups(reached, 4) if crowded else panel_groups(reached)
    spans = [g.first.measured[:_MEAN_SLOTS] if averaged else range(slot, slot + 1) for g in groups]
    layouts = [_layout(group.first, slot, span) for group, span in zip(groups, spans, strict=True)]

    points = [
        part for one in layouts for part in (one.uavs, one.devices, _arcs(one.uavs, one.flows)[_MIDDLE])
    ]
    across = 2 if len(groups) <= 6 else 3
    figure, axes = map_panels(groups, np.concatenate(points), across, 5.5 if crowded else 3.2)
    largest = max((layout.flows["mbit"].max() for layout in layouts if len(layout.flows)), default=0.0)
    widest = 1.5 if crowded else 2.2
    for panel, group, layout in zip(axes, groups, layouts, strict=True):
        _draw_flows(panel, layout, world.style(group).colour, largest, widest)
        _draw_nodes(panel, layout, crowded)
    legend(figure, _legend_items(layouts, largest, widest))

    caption = f"Positions in slot {slot:,}."
    if largest:
        most = max(map(len, spans))
        span = f"means over the first {most:,} measured slots" if averaged else "of that slot"
        caption += (
            f" Flows are {span}. Each bends to the right of its direction and is as wide as its bits; "
            "those under 1 % of the largest are left out."
        )
    return CaptionedFigure(figure, caption + which)


def _layout(run: Run, slot: int, flow_slots: range) -> _Layout:
    one = range(slot, slot + 1)
    places = snapshots.places(run, slot)
    uavs, devices = places["uav"], places.get("device", np.empty((0, 2)))
    flows = run.tables["pieces"].sums(["bits"], ["source", "target"], flow_slots).reset_index()
    flows = flows[flows["source"] != flows["target"]].astype({"source": int, "target": int})
    offloaded = run.tables["devices"].read(["device", "offloaded"], one).set_index("device")["offloaded"]
    links = snapshots.linked_pairs(next(snapshots.edges(run, one)))
    return _Layout(
        uavs,
        devices,
        links[links["target"] < len(uavs)].to_numpy(),  # stations are numbered after the UAVs
        flows.assign(mbit=flows["bits"] / 1e6 / max(len(flow_slots), 1)),
        (offloaded.reindex(range(len(devices))) > 0).to_numpy(),
    )


def _arcs(uavs: Floats, flows: pd.DataFrame) -> Floats:
    """Points × flows × (x, y) of parabolas, which keep opposite and collinear flows apart."""
    start = uavs[flows["source"]]
    step = uavs[flows["target"]] - start
    aside = _BEND * np.column_stack([step[:, 1], -step[:, 0]])
    along = np.linspace(0, 1, 2 * _MIDDLE + 1)[:, None, None]
    arcs: Floats = start + along * step + 4 * along * (1 - along) * aside
    return arcs


def _draw_flows(axes: Axes, layout: _Layout, colour: str, largest: float, widest: float) -> None:
    draw_lines(axes, layout.uavs[layout.links], colors=FAINT, linewidths=0.4, zorder=1)
    flows = layout.flows[layout.flows["mbit"] >= _LEAST_FLOW * largest]
    if flows.empty:
        return
    arcs = _arcs(layout.uavs, flows)
    widths = widest * flows["mbit"].to_numpy() / largest
    draw_lines(axes, arcs.swapaxes(0, 1), colors=colour, linewidths=widths, alpha=0.75)
    if len(flows) <= _MOST_ARROWS:
        # A triangle whose first corner points along the arc, at its middle.
        angles = np.degrees(np.arctan2(*(arcs[-1] - arcs[0]).T[::-1]))
        for middle, angle, width in zip(arcs[_MIDDLE], angles, widths, strict=True):
            axes.plot(*middle, marker=(3, 0, angle - 90), markersize=3 + 1.5 * width, color=colour, mew=0)


def _draw_nodes(axes: Axes, layout: _Layout, crowded: bool) -> None:
    colours = np.where(layout.uploading, _UPLOADING, "#777777").tolist()
    size = 14 if len(colours) <= 100 else 3
    x, y = layout.devices.T
    axes.scatter(x, y, size, colours, marker="s", linewidths=0, zorder=4)
    # Devices may stand right under their UAV, where its disc would hide them.
    hollow = len(layout.devices) > 0
    face = "none" if hollow else "white"
    x, y = layout.uavs.T
    axes.scatter(x, y, 22 if crowded else 130, facecolors=face, edgecolors=INK, linewidths=0.7, zorder=3)
    for uav, place in enumerate([] if crowded else layout.uavs):
        offset = (9, 9) if hollow else (0, 0)
        label = axes.annotate(str(uav), tuple(place), offset, textcoords="offset points", in_layout=False)
        label.set(ha="center", va="center_baseline", fontsize=7, zorder=5, bbox=BACKING if hollow else None)


def _legend_items(layouts: list[_Layout], largest: float, widest: float) -> LegendItems:
    items = [line_item("UAV", color=INK, marker="o", mfc="white", ms=6, linestyle="none")]
    if any(len(layout.links) for layout in layouts):
        items.append(line_item("In range", color=FAINT, linewidth=0.6))
    if largest:
        items.append(line_item(f"{number(largest, 2)} Mbit/slot", color=INK, linewidth=widest))
    if len(layouts[0].devices):
        for colour, label in ((_UPLOADING, "Uploading device"), ("#777777", "Other device")):
            items.append(line_item(label, color=colour, marker="s", linestyle="none"))
    return items
