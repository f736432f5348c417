"""How policies fared on held-out slots while they trained."""

import pandas as pd
from matplotlib.ticker import EngFormatter

from sim.analysis.figures.canvas import CaptionedFigure, StyledGroups, legend, panels, staggered
from sim.analysis.figures.style import plain
from sim.analysis.reading.definitions import Definition
from sim.analysis.reading.groups import definitions_of
from sim.analysis.reading.run import Run

_REWARD = {"reward": Definition("Reward", "per slot")}


def learning_curves(world: StyledGroups) -> CaptionedFigure | None:
    """A curve per learner and per set of its options."""
    by_seed = {group: pd.concat(map(_curve, group.runs)) for group in world.having("learning", "slots_seen")}
    definitions = _REWARD | definitions_of(world.groups)
    filled = {name for rows in by_seed.values() for name in rows.dropna(axis=1, how="all")}
    columns = [name for name in definitions if name in filled]
    if not columns:
        return None
    figure, axes = panels(len(columns), 2.2, share_x=True)
    for panel, column in zip(axes, columns, strict=True):
        definition = definitions[column]
        for place, (group, rows) in enumerate(by_seed.items()):
            if column not in rows:
                continue
            seeds = (
                rows.pivot(index="slots_seen", columns="seed", values=column).astype(float) * definition.scale
            )
            mean, low, high = (of(axis=1, skipna=False) for of in (seeds.mean, seeds.min, seeds.max))
            style = world.style(group)
            panel.plot(mean, markevery=staggered(len(mean), place, len(by_seed)), **style.line)
            panel.fill_between(seeds.index, low, high, color=style.colour, alpha=0.15, lw=0)
        panel.set(xlabel="Training experience (slots)", ylabel=plain(definition.heading))
        panel.xaxis.set_major_formatter(EngFormatter(sep=""))
        panel.locator_params(axis="x", nbins=5)
        panel.grid()
    legend(figure, world.legend_items(list(by_seed)))
    caption = (
        "Each policy on held-out slots during training. Bands reach from the lowest seed to the highest."
    )
    if "energy_gap" in columns:
        caption += (
            " The gap is to a lower bound on the sum over the slots that met the limit, and is undefined "
            "while a policy misses over 5 % of the feasible slots."
        )
    return CaptionedFigure(figure, caption)


def _curve(run: Run) -> pd.DataFrame:
    rows = run.tables["learning"].read()
    return rows.drop_duplicates("slots_seen", keep="last").assign(seed=run.summary.seed)
