"""How policies fared on held-out slots while they trained."""

import numpy as np
import pandas as pd
from matplotlib.ticker import EngFormatter

from analysis.figures.canvas import Plate, World, legend, panels
from analysis.tables.intervals import estimate
from analysis.tables.quantities import QUANTITIES

_COLUMNS = ("reward", "energy_weighted_j", "energy_gap", "violation_rate")


def learning_curves(world: World) -> Plate | None:
    """A curve per learner and per set of its options."""
    by_seed = {
        group: pd.concat([run.tables["learning"].read(["slots_seen", *_COLUMNS]) for run in group.runs])
        for group in world.having("learning", "slots_seen")
    }
    columns = [name for name in _COLUMNS if any(rows[name].notna().any() for rows in by_seed.values())]
    if not columns:
        return None
    figure, axes = panels(len(columns), 2.2)
    for panel, column in zip(axes, columns, strict=True):
        quantity = QUANTITIES[column]
        for place, (group, rows) in enumerate(by_seed.items()):
            points = {seen: estimate(values) for seen, values in rows.groupby("slots_seen")[column]}
            seen = np.array(list(points), dtype=float)
            mean, ci = np.array(list(points.values())).T * quantity.scale
            look, every = world.look(group), max(1, len(seen) // 8)
            panel.plot(seen, mean, markevery=(every * place // len(by_seed), every), **look.line)
            low, high = np.clip([mean - ci, mean + ci], *quantity.bounds)
            panel.fill_between(seen, low, high, color=look.colour, alpha=0.15, lw=0)
        panel.set(xlabel="Training experience (slots)", ylabel=quantity.heading)
        panel.xaxis.set_major_formatter(EngFormatter(sep=""))
        panel.locator_params(axis="x", nbins=5)
        panel.grid()
    legend(figure, world.entries(list(by_seed)))
    return Plate(
        figure, "Each policy on held-out slots during training. Bands are 95 % intervals over seeds."
    )
