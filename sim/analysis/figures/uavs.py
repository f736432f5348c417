"""UAV by UAV, a panel for each controller: where the energy goes, and what the batteries hold."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from sim.analysis.figures.canvas import (
    CaptionedFigure,
    LegendItems,
    StyledGroups,
    activity_items,
    legend,
    name_panels,
    panel_groups,
    panels,
)
from sim.analysis.figures.curves import POINTS
from sim.analysis.figures.events import mark_events
from sim.analysis.figures.style import ACTIVITY_COLOURS, BACKING
from sim.analysis.reading.run import Run
from sim.analysis.reading.table import thinned

_CAUSES = {"compute_j": "Computing", "link_j": "Sending", "wpt_j": "WPT", "served_j": "Users' tasks"}
_MOST_SEPARATE_BARS = 30
_MOST_NUMBERED = 12


def energy_with_flight(world: StyledGroups) -> CaptionedFigure | None:
    """A figure of its own, because flight dwarfs the other causes."""
    if not world.having("uavs", "flight_j"):
        return None
    return energy_by_cause(world, _CAUSES | {"flight_j": "Flight"})


def energy_by_cause(world: StyledGroups, causes: Mapping[str, str] = _CAUSES) -> CaptionedFigure | None:
    groups, which = panel_groups(
        [group for group in world.groups if group.first.measured and group.first.tables["uavs"]]
    )
    spent = {group: _mean_energies(group.first, causes) for group in groups}
    groups = [group for group, energy in spent.items() if energy.any(axis=None)]
    energies = [spent[group] for group in groups]
    if not groups or energies[0].size == 1:  # a single number needs no figure
        return None
    if idle := ", ".join(group.name for group in spent if group not in groups):
        which += f" The UAVs spend nothing under {idle}."
    highest = max(energy.sum(axis=1).max() for energy in energies)
    figure, axes = panels(len(groups), 2.0, across=3 if len(energies[0]) <= _MOST_SEPARATE_BARS else 2)
    for panel, energy in zip(axes, energies, strict=True):
        tops = energy.cumsum(axis=1)
        for cause in energy.columns:
            colour, bottom = ACTIVITY_COLOURS[cause], tops[cause] - energy[cause]
            if len(energy) <= _MOST_SEPARATE_BARS:
                panel.bar(energy.index, energy[cause], 0.75, bottom, color=colour)
            else:
                sides = np.arange(len(energy) + 1) - 0.5
                panel.stairs(tops[cause], sides, baseline=bottom, fill=True, color=colour, linewidth=0)
        panel.set(
            xlabel="UAV", ylabel="Energy (J/slot)", ylim=(0, 1.05 * highest), xlim=(-0.8, len(energy) - 0.2)
        )
        panel.locator_params(axis="x", integer=True, min_n_ticks=1, nbins=9 if len(energy) <= 10 else 5)
        panel.grid(axis="y")
    name_panels(axes, groups)
    totals = pd.concat(energies).sum()
    legend(figure, activity_items(list(totals.index)))
    small = [str(cause) for cause, total in totals.items() if total < 2e-3 * totals.sum()]
    hidden = f" Too small to see: {', '.join(small)}." if small else ""
    return CaptionedFigure(figure, f"Joules really spent, as a mean over the measured slots.{hidden}{which}")


def _mean_energies(run: Run, causes: Mapping[str, str]) -> pd.DataFrame:
    table = run.tables["uavs"]
    sums = table.sums([column for column in causes if column in table], ["uav"], run.measured)
    return sums.rename(columns=causes) / len(run.measured)


def batteries(world: StyledGroups) -> CaptionedFigure | None:
    charged = [
        g for g in world.having("uavs", "battery_j") if _charges(g.first, range(1)).notna().any(axis=None)
    ]
    if not charged:
        return None
    groups, which = panel_groups(charged)
    figure, axes = panels(len(groups), 2.0 if len(groups) > 1 else 2.6)
    marks: LegendItems = []
    for panel, group in zip(axes, groups, strict=True):
        charges = _charges(group.first, thinned(group.first.recorded, POINTS)) / 1e3
        few = charges.shape[1] <= _MOST_NUMBERED
        thin = {"linewidth": 0.9, "alpha": 0.8} if few else {"linewidth": 0.4, "alpha": 0.4}
        for line in panel.plot(
            charges, color=world.style(group).colour, marker="o" if len(charges) == 1 else ""
        ):
            line.set(**thin)
        left = charges.mean()
        _number_lines(panel, charges if few else charges[[*dict.fromkeys([left.idxmax(), left.idxmin()])]])
        marks += mark_events(world, panel, [group])
        panel.set(xlabel="Slot", ylabel="Charge (kJ)", ylim=(0, None))
        panel.locator_params(axis="x", nbins=4, integer=True)
        panel.grid()
    name_panels(axes, groups)
    if marks:
        legend(figure, list({label: (handle, label) for handle, label in marks}.values()))
    numbered = "with its number" if few else "of which the fullest and the emptiest are numbered"
    return CaptionedFigure(figure, f"The charge at each slot's start: a line per UAV, {numbered}.{which}")


def _number_lines(axes: Axes, lines: pd.DataFrame) -> None:
    """Each number sits on its line, at a time of its own, so that lines which coincide are still told apart."""
    for place, (uav, line) in enumerate(lines.items()):
        row = len(line) * (2 * place + 1) // (2 * lines.shape[1])
        label = axes.annotate(str(uav), (line.index[row], line.iloc[row]), ha="center", va="center_baseline")
        label.set(fontsize=7, bbox=BACKING | {"alpha": 1}, in_layout=False)


def _charges(run: Run, slots: range) -> pd.DataFrame:
    rows = run.tables["uavs"].read(["slot", "uav", "battery_j"], slots)
    return rows.pivot(index="slot", columns="uav", values="battery_j").astype(float)
