"""The UAVs' paths from above, over the users or devices that they serve."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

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
from sim.analysis.figures.style import BACKING, INK
from sim.analysis.reading import snapshots
from sim.analysis.reading.run import Run
from sim.analysis.reading.table import thinned

_MOST_POINTS = 200_000  # of all nodes' paths in one panel
_MOST_LABELLED = 10
_MOST_GROUND_PATHS = 200
_GROUND_POINTS = 120  # of each such path, which keeps a vector file small
_GROUND, _GROUND_PATH = "#666666", "#DDDDDD"
_START: dict[str, Any] = {"marker": "o", "mfc": "white", "ms": 7, "linestyle": "none"}
_END: dict[str, Any] = {"marker": "D", "color": INK, "mec": "white", "mew": 0.5, "ms": 5, "linestyle": "none"}
_NODE: dict[str, Any] = {"marker": "o", "color": _GROUND, "mew": 0, "ms": 2.5, "linestyle": "none"}
_STATION: dict[str, Any] = {"marker": "^", "color": INK, "mfc": "white", "ms": 6, "linestyle": "none"}

Paths = Mapping[str, Floats]
"""For each kind of node, nodes × points × (x, y)."""


def trajectories(world: StyledGroups) -> CaptionedFigure | None:
    groups, which = panel_groups([g for g in world.having("positions", "x_m") if g.first.recorded])
    if all(group.first.tables["positions"].last_slot <= 0 for group in groups):
        return None
    slots = [_drawn_slots(group.first) for group in groups]
    paths = [_paths(group.first, drawn) for group, drawn in zip(groups, slots, strict=True)]
    if not any(_moves(one["uav"]) for one in paths):
        return None

    points = np.concatenate([path.reshape(-1, 2) for one in paths for path in one.values()])
    figure, axes = map_panels(groups, points)
    for panel, group, one in zip(axes, groups, paths, strict=True):
        _draw_ground(panel, one)
        _draw_uavs(panel, one["uav"], world.style(group).colour)
    legend(figure, _legend_items(paths[0]))
    return CaptionedFigure(figure, _caption(slots) + which)


def _drawn_slots(run: Run) -> range:
    nodes = len(run.tables["positions"].read(["node"], range(1)))
    return thinned(run.recorded, max(_MOST_POINTS // nodes, 100))


def _paths(run: Run, slots: range) -> Paths:
    """Through `slots`, and on to the run's last slot. A flight that was decided goes on to that slot's end."""
    along, last = snapshots.tracks(run, slots), snapshots.tracks(run, run.recorded[-1:])
    if "vx_m_per_s" in run.tables["uavs"]:
        velocity = run.tables["uavs"].floats(["vx_m_per_s", "vy_m_per_s"], run.recorded[-1:]).T
        if velocity.size:  # a killed run may lack them
            last["uav"][0, :, :2] += velocity * run.summary.slot_s
    return {kind: np.concatenate([along[kind], last[kind]])[..., :2].swapaxes(0, 1) for kind in along}


def _moves(paths: Floats) -> bool:
    return bool((paths != paths[:, :1]).any())


def _is_traced(paths: Floats) -> bool:
    return len(paths) <= _MOST_GROUND_PATHS and _moves(paths)


def _draw_ground(axes: Axes, paths: Paths) -> None:
    for nodes in (paths[kind] for kind in ("user", "device") if kind in paths):
        if _is_traced(nodes):
            coarse = nodes[:, :: -math.ceil(nodes.shape[1] / _GROUND_POINTS)]
            draw_lines(axes, coarse, colors=_GROUND_PATH, linewidths=0.5, zorder=1)
        axes.plot(*nodes[:, -1].T, **_NODE)
    if "station" in paths:
        axes.plot(*paths["station"][:, -1].T, **_STATION)


def _draw_uavs(axes: Axes, paths: Floats, colour: str) -> None:
    draw_lines(axes, paths, colors=colour, linewidths=1.1, zorder=3)
    axes.plot(*paths[:, 0].T, color=colour, zorder=4, **_START)
    axes.plot(*paths[:, -1].T, zorder=4, **_END)
    for uav, end in enumerate(paths[:, -1] if 1 < len(paths) <= _MOST_LABELLED else []):
        label = axes.annotate(str(uav), tuple(end), (0, 6), textcoords="offset points", in_layout=False)
        label.set(ha="center", fontsize=7, zorder=5, bbox=BACKING)


def _legend_items(paths: Paths) -> LegendItems:
    items = [
        line_item("UAV's path", color=INK),
        line_item("Start", color=INK, **_START),
        line_item("End", **_END),
    ]
    for kind in (kind for kind in ("user", "device") if kind in paths):
        name = kind.capitalize()
        items.append(line_item(f"{name}, at the end" if _moves(paths[kind]) else name, **_NODE))
        if _is_traced(paths[kind]):
            items.append(line_item(f"{name}'s path", color=_GROUND_PATH))
    if "station" in paths:
        items.append(line_item("Station", **_STATION))
    return items


def _caption(slots: Sequence[range]) -> str:
    step = max(drawn.step for drawn in slots)
    sampling = f" They join the positions of one slot in {step:,}." if step > 1 else ""
    return f"The UAVs' paths from above, from the first slot to the last.{sampling}"
