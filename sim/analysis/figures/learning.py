"""How policies fared on held-out slots while they trained."""

import pandas as pd
from matplotlib.ticker import EngFormatter

from sim.analysis.figures.canvas import Plate, World, legend, panels, staggered
from sim.analysis.reading.run import Run
from sim.analysis.tables.quantities import QUANTITIES

_COLUMNS = ("reward", "energy_weighted_j", "energy_gap", "violation_rate")


def learning_curves(world: World) -> Plate | None:
    """A curve per learner and per set of its options."""
    by_seed = {group: pd.concat(map(_curve, group.runs)) for group in world.having("learning", "slots_seen")}
    columns = [name for name in _COLUMNS if any(rows[name].notna().any() for rows in by_seed.values())]
    if not columns:
        return None
    figure, axes = panels(len(columns), 2.2, share_x=True)
    for panel, column in zip(axes, columns, strict=True):
        quantity = QUANTITIES[column]
        for place, (group, rows) in enumerate(by_seed.items()):
            seeds = (
                rows.pivot(index="slots_seen", columns="seed", values=column).astype(float) * quantity.scale
            )
            mean, low, high = (of(axis=1, skipna=False) for of in (seeds.mean, seeds.min, seeds.max))
            look = world.look(group)
            panel.plot(mean, markevery=staggered(len(mean), place, len(by_seed)), **look.line)
            panel.fill_between(seeds.index, low, high, color=look.colour, alpha=0.15, lw=0)
        panel.set(xlabel="Training experience (slots)", ylabel=quantity.heading)
        panel.xaxis.set_major_formatter(EngFormatter(sep=""))
        panel.locator_params(axis="x", nbins=5)
        panel.grid()
    legend(figure, world.entries(list(by_seed)))
    caption = (
        "Each policy on held-out slots during training. Bands reach from the lowest seed to the highest."
    )
    if "energy_gap" in columns:
        caption += " The gap is undefined while a policy misses over 5 % of the feasible slots."
    return Plate(figure, caption)


def _curve(run: Run) -> pd.DataFrame:
    rows = run.tables["learning"].read(["slots_seen", *_COLUMNS])
    return rows.drop_duplicates("slots_seen", keep="last").assign(seed=run.record.seed)
