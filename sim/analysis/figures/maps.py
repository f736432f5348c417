"""Panels that show the ground from above."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from sim.analysis.figures.canvas import WIDTH_IN, Floats, name_panels, panels
from sim.analysis.reading.groups import Group


def map_panels(
    groups: Sequence[Group], points: Floats, across: int | None = None, most_height_in: float = 3.6
) -> tuple[Figure, list[Axes]]:
    """A panel for each group, all of the same ground around `points`. Wide ground gets a row for each."""
    low, high = _corners(points)
    slope = (high - low)[1] / (high - low)[0]
    across = 1 if slope < 0.4 else across or (2 if len(groups) == 4 else 3)
    width_in = (WIDTH_IN - 0.5) / min(across, len(groups)) - 0.2
    figure, axes = panels(len(groups), min(width_in * slope, most_height_in) + 0.8, across)
    figure.set_layout_engine("compressed")
    for panel in axes:
        panel.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]), aspect="equal")
        panel.set(xlabel="x (m)", ylabel="y (m)")
        panel.locator_params(nbins=5)
        if (place := panel.get_subplotspec()) and not place.is_first_col():
            panel.set_ylabel("")
            panel.tick_params(labelleft=False)
    name_panels(axes, groups)
    return figure, axes


def draw_lines(axes: Axes, lines: Floats, **look: Any) -> None:
    """`lines` is lines × points × (x, y)."""
    axes.add_collection(LineCollection(list(lines), **look))


def _corners(points: Floats) -> tuple[Floats, Floats]:
    """Around the points, with a margin, and never a thin strip."""
    low, high = points.min(axis=0), points.max(axis=0)
    size = max((high - low).max(), 1.0)
    half = np.maximum((high - low) / 2 + 0.07 * size, [0.3 * size, 0.1 * size])
    return (low + high) / 2 - half, (low + high) / 2 + half
