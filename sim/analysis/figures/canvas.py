"""What every drawing starts from: a world's groups, a figure as wide as a page, panels and a legend."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from numpy.typing import NDArray

from sim.analysis.figures.style import ACTIVITY_COLOURS, INK, Style, plain
from sim.analysis.reading.definitions import Definition
from sim.analysis.reading.groups import Group, Runs
from sim.analysis.reading.run import Run

WIDTH_IN = 7.0  # both columns of a journal's page
COLUMN_IN = 3.48  # an IEEE column is a shade under 3.5
LINE_IN = 0.15
_LEGEND_CHARACTERS_PER_IN = 15.5
_HANDLE_CHARACTERS = 7  # the room that a legend's handle and gap take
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
    dashes: Mapping[str, str] = field(default_factory=dict)
    """By world, where several share a panel."""

    @property
    def runs(self) -> Runs:
        return Runs((), tuple(self.groups), ())

    @property
    def longest_run(self) -> Run:
        return max((group.first for group in self.groups), key=lambda run: len(run.recorded))

    def style(self, group: Group) -> Style:
        style = self.styles[group.variant]
        return style._replace(dashes=self.dashes.get(group.world, style.dashes))

    def having(self, table: str, column: str) -> list[Group]:
        return [group for group in self.groups if column in group.first.tables[table]]

    def legend_items(self, groups: Sequence[Group], labels: Mapping[Group, str] | None = None) -> LegendItems:
        return [line_item(labels[g] if labels else g.name, **self.style(g).line) for g in groups]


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


def panel_groups(groups: Sequence[Group], most: int = _MOST_PANELS) -> tuple[Sequence[Group], str]:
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


def legend(figure: Figure, items: LegendItems, own: Sequence[str] = ()) -> None:
    """A legend under the panels, where it can hide nothing. The figure grows to hold it."""
    characters = int(_LEGEND_CHARACTERS_PER_IN * figure.get_figwidth())
    labels = [plain(label, min(52, characters - 8), own) for _, label in items]
    lengths = np.array([max(map(len, label.split("\n"))) + _HANDLE_CHARACTERS for label in labels])

    def fits(columns: int) -> bool:
        return sum(column.max() for column in np.array_split(lengths, columns)) <= characters

    rows = next((rows for rows in range(1, len(labels)) if fits(math.ceil(len(labels) / rows))), len(labels))
    columns = math.ceil(len(labels) / rows)
    figure.legend([handle for handle, _ in items], labels, loc="outside lower center", ncols=columns)
    _heighten(figure, rows * (0.03 + LINE_IN * max(label.count("\n") + 1 for label in labels)))


def zeros_sentence(definitions: Sequence[Definition]) -> str:
    """What a caption says in place of panels that would hold nothing but zeros."""
    nouns = "; ".join(definition.noun for definition in definitions)
    return f" Zero for every controller, and not drawn: {nouns}." if nouns else ""


def line_item(label: str, **look: Any) -> tuple[Artist, str]:
    """A legend's item for a line or a marker that looks like this."""
    return Line2D([], [], **look), label


def activity_items(activities: Sequence[str]) -> LegendItems:
    return [(Patch(color=ACTIVITY_COLOURS[name]), name) for name in activities]


def mark(axes: Axes, label: str, *, x: float | None = None, y: float | None = None) -> LegendItems:
    """A dotted line across the panel, such as a limit, and its item for the legend."""
    line = axes.axvline(x) if x is not None else axes.axhline(y or 0)
    line.set(color=INK, linestyle=":", linewidth=1)
    return [(line, label)]


def name_ticks(axes: Axes, labels: Sequence[str]) -> None:
    """Names at 0, 1, 2 and so on, slanted if they would touch."""
    longest = max(len(line) for label in labels for line in [*label.splitlines(), ""])
    if len(labels) * longest > characters_across(axes):
        axes.set_xticks(range(len(labels)), labels, rotation=45, ha="right", rotation_mode="anchor")
    else:
        axes.set_xticks(range(len(labels)), labels)
    axes.set_xlim(-0.5, len(labels) - 0.5)


def characters_across(axes: Axes) -> float:
    return 14 * axes.bbox.width / axes.figure.dpi


def staggered(points: int, place: int, curves: int) -> tuple[int, int]:
    """Which points of a curve get markers, so that curves which coincide can still be told apart."""
    every = max(1, points // 6)
    return every * place // curves, every


def whiskers(means: Floats, cis: Floats, definition: Definition) -> Floats:
    """How far each interval reaches down and up, as shown: never to a value that cannot be."""
    lowest = np.where((means < 0) | (definition.minimum is None), -np.inf, definition.minimum or 0)
    highest = np.inf if definition.maximum is None else definition.maximum * definition.scale
    ends: Floats = np.clip([means - cis, means + cis], lowest, highest)
    return np.abs(ends - means)


def scale_for(low: float, high: float) -> Literal["log", "linear"]:
    """Logarithmic where a linear axis would crush the small values."""
    return "log" if 0 < _LOG_SPAN * low < high else "linear"


def _heighten(figure: Figure, inches: float) -> None:
    figure.set_figheight(figure.get_figheight() + inches)
