"""Fonts, colours and line styles."""

import textwrap
from collections.abc import Iterable
from contextlib import AbstractContextManager
from itertools import count
from typing import Any, NamedTuple

import matplotlib.style

from sim.analysis.reading.groups import Group
from sim.analysis.reading.selection import has_mathematics

INK = "#111111"
FAINT = "#BBBBBB"
BACKING = {"facecolor": "white", "edgecolor": "none", "pad": 0.6, "alpha": 0.8}
"""Keeps a label legible over lines."""
CROSS: dict[str, Any] = {"marker": "X", "color": INK, "mec": "white", "mew": 0.5, "ms": 5.5, "ls": "none"}

# Okabe and Ito's eight, with olive for yellow and a softer black, then three after Paul Tol's muted scheme.
_COLOURS = (
    "#0072B2", "#E69F00", "#009E73", "#CC79A7", "#D55E00", "#56B4E9", "#4D4D4D", "#999933",
    "#332288", "#882255", "#999999",
)  # fmt: skip
_MARKERS = "os^vDP*X<>h"
DASHES = ("-", "--", "-.", ":")
_HATCHES = ("", "/////", "-----", ".....")
# A built-in controller has the same colour in every report, unless another controller there holds it.
_USUAL_COLOUR = {
    "maddpg": 0, "ddpg": 1, "ppo": 2, "pso": 3, "urm": 4, "lc": 5, "optimal": 6, "lyapunov": 7, "gnn": 8,
    "drcom": 0, "co": 1, "cd": 3, "greedy": 4, "lra": 9, "partial": 7,
    "random": 10, "follow": 3, "hover": 1, "planner": 8,
}  # fmt: skip

# What a UAV is doing. These come from Tol's light scheme, so that none is taken for a controller.
ACTIVITY_COLOURS = {
    "Computing": "#EE8866",
    "Sending": "#77AADD",
    "WPT": "#EEDD88",
    "Uplink": "#44BB99",
    "Users' tasks": "#FFAABB",
    "Flight": "#CCCCCC",
    "Waiting": "#CCCCCC",
}

_SETTINGS = {
    "font.size": 8,
    "figure.constrained_layout.h_pad": 0.06,
    "figure.constrained_layout.w_pad": 0.06,
    "axes.titlesize": 8,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "axes.formatter.limits": (-4, 7),
    "grid.color": "#E8E8E8",
    "grid.linewidth": 0.6,
    "lines.linewidth": 1.2,
    "lines.markersize": 3.5,
    "legend.frameon": False,
    "xtick.labelsize": 7.5,
    "ytick.labelsize": 7.5,
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
}


def house_style() -> AbstractContextManager[None]:
    """Our settings in place of the user's own, which might hand names to LaTeX."""
    return matplotlib.style.context(_SETTINGS, after_reset=True)


class Style(NamedTuple):
    colour: str
    marker: str
    dashes: str
    hatch: str

    @property
    def line(self) -> dict[str, Any]:
        return {"color": self.colour, "marker": self.marker, "linestyle": self.dashes}

    @property
    def bar(self) -> dict[str, Any]:
        return {"facecolor": self.colour, "hatch": self.hatch, "edgecolor": "white", "linewidth": 0}


def styles_of(groups: Iterable[Group]) -> dict[str, Style]:
    """The one look of each controller, by its `Group.variant`, for every figure and page of these groups."""
    return assign_styles((group.variant, group.label) for group in groups)


def assign_styles(variants: Iterable[tuple[str, str]]) -> dict[str, Style]:
    """A style for each (variant, label). When the colours run out they return with other patterns."""
    parts = {variant: _parts(label) for variant, label in variants}
    places: dict[str, int] = {}
    for variant, own in parts.items():
        # Of `greedy+follow` beside `greedy+hover`, the part that they share counts last.
        distinct = [part for part in reversed(own) if any(part not in other for other in parts.values())]
        for part in distinct + own:
            if part in _USUAL_COLOUR and _USUAL_COLOUR[part] not in places.values():
                places.setdefault(variant, _USUAL_COLOUR[part])
    free = (place for place in count() if place not in places.values())
    places |= {variant: next(free) for variant in parts if variant not in places}
    return {variant: _style(place) for variant, place in places.items()}


def _parts(label: str) -> list[str]:
    return [part.rpartition("=")[2] for part in label.partition(" ")[0].split("+")]


def _style(place: int) -> Style:
    lap, colour = divmod(place, len(_COLOURS))
    pattern = DASHES[lap % len(DASHES)], _HATCHES[lap % len(_HATCHES)]
    return Style(_COLOURS[colour], _MARKERS[(colour + lap) % len(_MARKERS)], *pattern)


def plain(name: str, width: int = 30, own: Iterable[str] = ()) -> str:
    """A name on at most eight lines, which matplotlib will not read as mathematics unless it is the author's `own`."""
    if has_mathematics(name, own):
        return name
    title, _, unit = name.rpartition(" (") if len(name) > width and name.endswith(")") else ("", "", "")
    if 0 < len(title) <= width and len(unit) < width:  # a unit is better on a line of its own than split
        return f"{title}\n({unit}".replace("$", r"\$")
    return textwrap.fill(name, width, max_lines=8, placeholder="…").replace("$", r"\$")
