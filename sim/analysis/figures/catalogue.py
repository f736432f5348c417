"""Which figures a set of runs gets, in what order, and under what names."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple, TypeVar

from matplotlib.figure import Figure

from sim.analysis.figures import (
    bars,
    curves,
    latency,
    learning,
    network,
    sweeps,
    tasks,
    timeline,
    trajectories,
    uavs,
)
from sim.analysis.figures.canvas import CaptionedFigure, StyledGroups
from sim.analysis.figures.style import house_style, styles_of
from sim.analysis.reading.groups import Runs
from sim.analysis.reading.keys import key_title
from sim.analysis.reading.settings import gather
from sim.analysis.reading.sweeps import find_sweeps
from sim.analysis.tables.section import unique_slugs

Item = TypeVar("Item")

_MOST_WORLDS = 3
_FIGURES: dict[str, tuple[str, Callable[[StyledGroups], CaptionedFigure | None]]] = {
    "energy": ("Energy", bars.energy),
    "common-energy": ("Energy where all had work and met the limit", bars.common_energy),
    "violations": ("Violations", bars.violations),
    "latency": ("Latency distribution", latency.distribution),
    "task-latency": ("Distribution of tasks' latencies", tasks.task_latency),
    "gap": ("Gap to the optimum", bars.gap),
    "first-slots": ("The first slots", latency.first_slots),
    "rate": ("Computation rate", bars.rate),
    "by-slot": ("Slot by slot", curves.objectives),
    "rate-ratio": ("Rate against the optimum, over time", curves.rate_ratio),
    "loss": ("Training loss", curves.loss),
    "learning": ("Learning curves", learning.learning_curves),
    "trajectories": ("Trajectories", trajectories.trajectories),
    "graph": ("Range graph and flows", network.range_graph),
    "offloading": ("Who sends tasks where", tasks.offloading),
    "energy-by-uav": ("Energy by UAV and cause", uavs.energy_by_cause),
    "energy-with-flight": ("Energy by UAV, with flight", uavs.energy_with_flight),
    "batteries": ("Batteries", uavs.batteries),
    "backlog": ("Backlog", curves.backlog),
    "losses": ("Losses", curves.losses),
    "timeline": ("Timeline of one slot", timeline.timeline),
}


class PlannedFigure(NamedTuple):
    """A figure that may apply. `name` is its file's, and `chapter` its place in the report."""

    name: str
    chapter: str
    title: str
    draw: Callable[[], CaptionedFigure | None]


def draw(runs: Runs, *, all_worlds: bool = False) -> dict[str, Figure]:
    """The report's figures, by the names of their files."""
    with house_style():
        drawn = {plan.name: plan.draw() for plan in catalogue(runs, all_worlds)}
    return {name: captioned.figure for name, captioned in drawn.items() if captioned}


def catalogue(runs: Runs, all_worlds: bool) -> list[PlannedFigure]:
    """Nothing is drawn yet, so that a report need hold only one figure at a time."""
    plans = list(_plans(runs, all_worlds))
    names = unique_slugs(plan.name for plan in plans)
    return [plan._replace(name=name) for plan, name in zip(plans, names, strict=True)]


def _plans(runs: Runs, all_worlds: bool) -> Iterator[PlannedFigure]:
    def chosen(items: Sequence[Item]) -> Sequence[Item]:
        return items if all_worlds or len(items) <= _MOST_WORLDS else [items[0], items[-1]]

    styles = styles_of(runs.groups)
    alone = len(runs.worlds) == 1
    for scenario, groups in gather(runs.groups, lambda group: group.scenario).items():
        for of_key in find_sweeps(groups):
            for sweep in chosen(of_key):
                name = f"over-{sweep.key}" if alone else f"over-{sweep.key}-{sweep.setting}"
                drawing = partial(sweeps.over_key, sweep, styles)
                title = f"{key_title(sweep.key)}, varied"
                yield PlannedFigure(name, f"{scenario}: varied keys", title, drawing)
        for world, members in chosen(list(gather(groups, lambda group: group.world).items())):
            declared = {
                title: (title, partial(bars.declared, title=title)) for title in bars.other_tables(members)
            }
            for name, (title, function) in (declared | _FIGURES).items():
                drawing = partial(function, StyledGroups(members, styles))
                yield PlannedFigure(name if alone else f"{name}-{world}", world, title, drawing)
