"""Users' tasks: how long they take, and where they go."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from sim.analysis.figures.canvas import (
    CaptionedFigure,
    Floats,
    StyledGroups,
    legend,
    line_item,
    mark,
    panel_groups,
)
from sim.analysis.figures.latency import draw_distribution
from sim.analysis.figures.maps import draw_lines, map_panels
from sim.analysis.figures.style import FAINT, INK
from sim.analysis.reading import snapshots
from sim.analysis.reading.groups import Group
from sim.analysis.reading.run import Run
from sim.analysis.reading.table import thinned
from sim.analysis.tables.section import number

_MOST_TASKS = 300_000  # of one controller, which keeps memory flat
_FEW_USERS = 200
_MARKS: dict[str, dict[str, Any]] = {
    "UAV": {"marker": "o", "color": INK, "mfc": "white", "ms": 7, "linestyle": "none", "zorder": 3},
    "Station": {"marker": "^", "color": INK, "mfc": "white", "ms": 7, "linestyle": "none", "zorder": 3},
    "User": {"marker": "o", "color": "#666666", "mew": 0, "ms": 2.5, "linestyle": "none", "zorder": 4},
    "Late task": {"marker": "x", "color": INK, "mew": 0.8, "ms": 3.5, "linestyle": "none", "zorder": 5},
}
_LINES: dict[str, dict[str, Any]] = {
    "In range": {"color": FAINT, "linewidth": 0.6},
    "Upload": {"color": INK, "linewidth": 1},
    "Relayed to its server": {"color": INK, "linestyle": "--"},
}


def task_latency(world: StyledGroups) -> CaptionedFigure | None:
    samples = {group: _sample(group) for group in world.having("tasks", "latency_s")}
    samples = {group: sample for group, sample in samples.items() if sample.size}
    if not samples:
        return None
    figure, items = draw_distribution(world, {group: latency_s for group, (latency_s, _) in samples.items()})
    for place, (group, (latency_s, _)) in enumerate(samples.items()):
        if lost := np.isinf(latency_s).mean():
            items[place] = (items[place][0], f"{group.name}, {number(100 * lost, 3)} % of tasks lost")
    figure.axes[0].set(xlabel="Latency of a task (s)", ylabel="Tasks at or below it (%)")
    deadlines_s = np.unique(np.concatenate([deadline_s for _, deadline_s in samples.values()]))
    if len(deadlines_s) == 1 and np.isfinite(deadlines_s[0]):
        items += mark(figure.axes[0], f"Deadline, {number(deadlines_s[0])} s", x=deadlines_s[0])
    legend(figure, items)
    caption = (
        "All seeds together. A task that was lost or dropped never ends, so its curve stops short of 100 %."
    )
    if any(_sampled_slots(run, group).step > 1 for group in samples for run in group.runs):
        caption += " The tasks are those of evenly spaced slots."
    return CaptionedFigure(figure, caption)


def _sample(group: Group) -> Floats:
    """The tasks' latencies, which are infinite for a lost one, and their deadlines."""
    parts = [
        run.tables["tasks"].floats(["latency_s", "deadline_s", "finished_s"], _sampled_slots(run, group))
        for run in group.runs
    ]
    latency_s, deadline_s, finished_s = np.concatenate(parts, axis=1)
    return np.array([np.where(np.isnan(finished_s), np.inf, latency_s), deadline_s])


def _sampled_slots(run: Run, group: Group) -> range:
    per_slot = max(1, len(run.tables["tasks"])) / len(run.recorded)
    return thinned(run.measured, max(1, int(_MOST_TASKS / len(group.runs) / per_slot)))


def offloading(world: StyledGroups) -> CaptionedFigure | None:
    groups, which = panel_groups(world.having("tasks", "access"), 6)
    if not groups:
        return None
    # Late in the run, where UAVs that fly have had time to reach the users.
    slot = int(min(group.first.tables["tasks"].last_slot for group in groups))
    one = range(slot, slot + 1)
    places = [snapshots.places(group.first, slot) for group in groups]
    points = np.concatenate([part for of_group in places for part in of_group.values()])
    figure, axes = map_panels(groups, points)
    drawn: list[str] = []
    for panel, group, of_group in zip(axes, groups, places, strict=True):
        drawn += _draw_slot(panel, group.first, one, of_group, world.style(group).colour)
    legend(figure, [line_item(label, **(_MARKS | _LINES)[label]) for label in dict.fromkeys(drawn)])
    return CaptionedFigure(
        figure, f"Slot {slot:,}. An upload is as wide as the share of its task that is sent.{which}"
    )


def _draw_slot(axes: Axes, run: Run, slot: range, places: dict[str, Floats], colour: str) -> list[str]:
    """Returns the legend's labels for what was drawn."""
    users, stations = places["user"], places.get("station", np.empty((0, 2)))
    nodes = np.concatenate([places["uav"], stations])
    tasks = run.tables["tasks"].read(["user", "access", "server", "offloaded", "late"], slot)
    tasks = tasks.astype({"user": int, "access": int, "server": int, "late": bool})
    sent = tasks[(tasks["offloaded"] > 0) & (tasks["access"] >= 0)]
    relayed = sent[sent["server"] != sent["access"]].drop_duplicates(["access", "server"])
    links = snapshots.linked_pairs(next(snapshots.edges(run, slot)))
    size = 1.0 if len(users) <= _FEW_USERS else 0.4

    def join(starts: Floats, ends: Floats, **look: Any) -> None:
        draw_lines(axes, np.stack([starts, ends], axis=1), **look)

    join(nodes[links["source"]], nodes[links["target"]], colors=FAINT, linewidths=0.5, zorder=1)
    widths = size * sent["offloaded"].to_numpy()
    join(users[sent["user"]], nodes[sent["access"]], colors=colour, linewidths=widths)
    join(nodes[relayed["access"]], nodes[relayed["server"]], colors=colour, linewidths=1.4, linestyles="--")
    late = users[tasks.loc[tasks["late"], "user"]]
    marked = dict(zip(_MARKS, (places["uav"], stations, users, late), strict=True))
    for label, points in marked.items():
        (marks,) = axes.plot(*points.T, **_MARKS[label])
        if label in ("User", "Late task"):
            marks.set_markersize(size * marks.get_markersize())
    counts = map(len, [*marked.values(), links, sent, relayed])
    return [label for label, count in zip(_MARKS | _LINES, counts, strict=True) if count]
