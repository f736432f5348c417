"""How policies fared on held-out slots while they trained."""

from collections.abc import Sequence

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter

from sim.analysis.figures.canvas import CaptionedFigure, StyledGroups, legend, panels, zeros_sentence
from sim.analysis.figures.curves import Curves, draw_curves
from sim.analysis.figures.style import plain
from sim.analysis.reading.definitions import Definition
from sim.analysis.reading.groups import Group, definitions_of
from sim.analysis.reading.run import Run


def learning_definitions(groups: Sequence[Group]) -> dict[str, Definition]:
    """What any of the groups measured during training."""
    columns = {name for group in groups for name in group.first.tables["learning"].columns}
    tiers = list(dict.fromkeys(tier for group in groups for tier in _trained(group.first)))
    # Each tier has a reward of its own.
    rewards = (
        {f"{tier}_reward": f"Reward, {tier}" for tier in tiers} if len(tiers) > 1 else {"reward": "Reward"}
    )
    definitions = {
        name: Definition(title, "per slot") for name, title in rewards.items() if "reward" in columns
    }
    return definitions | {name: one for name, one in definitions_of(groups).items() if name in columns}


def learning_curves(world: StyledGroups) -> CaptionedFigure | None:
    """A curve per learner and per set of its options."""
    definitions = learning_definitions(world.groups)
    found = {name: training_curves(world.groups, name, one.scale) for name, one in definitions.items()}
    found = {name: curves for name, curves in found.items() if curves}
    zeros = [name for name, curves in found.items() if not any(c.any(axis=None) for c in curves.values())]
    shown = [name for name in found if name not in zeros]
    if not shown:
        return None
    figure, axes = panels(len(shown), 2.2, share_x=True)
    for panel, name in zip(axes, shown, strict=True):
        draw_training(world, panel, found[name])
        panel.set(ylabel=plain(definitions[name].heading, 22))
    legend(figure, world.legend_items([g for g in world.groups if any(g in found[name] for name in shown)]))
    caption = (
        "Each policy on held-out slots during training. Bands reach from the lowest seed to the highest."
    )
    if "energy_gap" in shown:
        caption += " The gap is undefined while a policy misses over 5 % of the feasible slots."
    return CaptionedFigure(figure, caption + zeros_sentence([definitions[name] for name in zeros]))


def training_curves(groups: Sequence[Group], name: str, scale: float) -> Curves:
    """By slots of experience: the `mean` over seeds, and the lowest and highest seed."""
    curves = {}
    for group in [group for group in groups if group.first.tables["learning"]]:
        seeds = pd.concat([_curve(run, name) for run in group.runs], axis=1).sort_index() * scale
        parts = {"mean": seeds.mean, "low": seeds.min, "high": seeds.max}
        curve = pd.DataFrame({part: of(axis=1, skipna=False) for part, of in parts.items()})
        if curve["mean"].notna().any():
            curves[group] = curve
    return curves


def draw_training(world: StyledGroups, axes: Axes, curves: Curves) -> None:
    draw_curves(world, axes, curves, banded=True)
    axes.set_xlabel("Training experience (slots)")
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))


def _trained(run: Run) -> list[str]:
    hashes = run.summary.hashes if run.tables["learning"] else {}
    return [tier for tier in run.summary.controllers if hashes.get(f"{tier}_policy")]


def _curve(run: Run, name: str) -> "pd.Series[float]":
    rows = run.tables["learning"].read(list(dict.fromkeys(["slots_seen", "tier", "reward", name])))
    for tier in _trained(run):
        if name == f"{tier}_reward":  # where one tier alone was trained, no row names it
            rows[name] = rows["reward"].where(rows["tier"].isna() | (rows["tier"] == tier))
    return rows.groupby("slots_seen")[name].last().astype(float)
