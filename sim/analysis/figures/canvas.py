"""What every drawing starts from: a world's groups, a figure as wide as a page, panels and a legend."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from numpy.typing import NDArray

from sim.analysis.figures.style import ACTIVITY_COLOURS, INK, Style, plain
from sim.analysis.reading.definitions import Definition
from sim.analysis.reading.groups import Group

WIDTH_IN = 7.0  # both columns of a journal's page
LINE_IN = 0.15
_LEGEND_CHARACTERS = 108
_MOST_PANELS = 12
_LOG_SPAN = 30

Floats = NDArray[np.float64]
LegendItems = list[tuple[Artist, str]]


class CaptionedFigure(NamedTuple):
    figure: Figure
    caption: str


@dataclass(frozen=True)
class StyledGroups:
    """The controllers that met one world, and the styles that they keep throughout the report."""

    groups: Sequence[Group]
    styles: Mapping[str, Style]

    def style(self, group: Group) -> Style:
        return self.styles[group.variant]

    def having(self, table: str, column: str) -> list[Group]:
        return [group for group in self.groups if column in group.first.tables[table]]

    def legend_items(self, groups: Sequence[Group]) -> LegendItems:
        return [(Line2D([], [], **self.style(group).line), group.name) for group in groups]


def panels(
    count: int, height_in: float = 2.4, across: int = 3, share_x: bool = False
) -> tuple[Figure, list[Axes]]:
    """`count` panels in rows that are as even as can be. `height_in` is that of one row."""
    rows = math.ceil(count / across)
    columns = math.ceil(count / rows)
    figure = Figure(figsize=(WIDTH_IN, rows * height_in), layout="constrained")
    grid = figure.add_gridspec(rows, columns)
    first = figure.add_subplot(grid[0])
    others = [figure.add_subplot(grid[place], sharex=first if share_x else None) for place in range(1, count)]
    return figure, [first, *others]


def leading(groups: Sequence[Group], most: int = _MOST_PANELS) -> tuple[Sequence[Group], str]:
    """The groups that get a panel each, and a sentence that says which runs those are."""
    sentence = " Each panel shows the lowest seed." if any(len(group.runs) > 1 for group in groups) else ""
    if len(groups) > most:
        sentence += f" The first {most} of {len(groups)} controllers are drawn."
    return groups[:most], sentence


def name_panels(axes: Sequence[Axes], groups: Sequence[Group]) -> None:
    """Title each panel with its controller, and make room for long titles."""
    grid = axes[0].get_gridspec()
    assert grid is not None
    titles = [plain(group.name, 80 // grid.ncols) for group in groups]
    for panel, title in zip(axes, titles, strict=True):
        panel.set_title(title)
    figure = axes[0].get_figure(root=True)
    assert figure is not None
    rows = [titles[first : first + grid.ncols] for first in range(0, len(titles), grid.ncols)]
    _heighten(figure, LINE_IN * sum(max(title.count("\n") for title in row) for row in rows))


def legend(figure: Figure, items: LegendItems) -> None:
    """A legend under the panels, where it can hide nothing. The figure grows to hold it."""
    labels = [plain(label, 52) for _, label in items]
    longest = max(len(line) for label in labels for line in label.splitlines())
    rows = math.ceil(len(labels) / max(1, _LEGEND_CHARACTERS // (longest + 8)))
    if sum(len(label) + 8 for label in labels) <= _LEGEND_CHARACTERS:
        rows = 1
    columns = math.ceil(len(labels) / rows)
    figure.legend([handle for handle, _ in items], labels, loc="outside lower center", ncols=columns)
    _heighten(figure, rows * (0.03 + LINE_IN * max(label.count("\n") + 1 for label in labels)))


def activity_items(activities: Sequence[str]) -> LegendItems:
    return [(Patch(color=ACTIVITY_COLOURS[name]), name) for name in activities]


def mark(axes: Axes, label: str, *, x: float | None = None, y: float | None = None) -> LegendItems:
    """A dotted line across the panel, such as a limit, and its item for the legend."""
    line = axes.axvline(x) if x is not None else axes.axhline(y or 0)
    line.set(color=INK, linestyle=":", linewidth=1)
    return [(line, label)]


def staggered(points: int, place: int, curves: int) -> tuple[int, int]:
    """Which points of a curve get markers, so that curves which coincide can still be told apart."""
    every = max(1, points // 6)
    return every * place // curves, every


def whiskers(means: Floats, cis: Floats, definition: Definition) -> Floats:
    """How far each interval reaches down and up, as shown: never to a value that cannot be."""
    lowest = np.where(means < 0, -np.inf, 0)
    highest = np.inf if definition.maximum is None else definition.maximum * definition.scale
    ends: Floats = np.clip([means - cis, means + cis], lowest, highest)
    return np.abs(ends - means)


def scale_for(low: float, high: float) -> Literal["log", "linear"]:
    """Logarithmic where a linear axis would crush the small values."""
    return "log" if 0 < _LOG_SPAN * low < high else "linear"


def _heighten(figure: Figure, inches: float) -> None:
    figure.set_figheight(figure.get_figheight() + inches)
