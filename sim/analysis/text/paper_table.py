"""One table for a paper, with the author's choice of columns and names."""

import re
from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path

import pandas as pd

from sim.analysis.errors import AnalysisError
from sim.analysis.pages.files import SIGNATURE, refuse_unsigned
from sim.analysis.reading.groups import Runs
from sim.analysis.reading.keys import value_text
from sim.analysis.reading.selection import Names, require, select, warn_of_hidden, world_keys
from sim.analysis.reading.settings import gather
from sim.analysis.tables.chosen import chosen_summary
from sim.analysis.tables.layout import CONTROLLER, rounded_column
from sim.analysis.tables.overview import shown_definitions, with_companions
from sim.analysis.tables.section import Section, slug
from sim.analysis.text.latex import PACKAGES, latex_float


def latex_table(
    runs: Runs,
    columns: Sequence[str] = (),
    *,
    out: str | PathLike[str] | None = None,
    names: Mapping[str, str] | None = None,
    controllers: Sequence[str] = (),
    where: Mapping[str, object] | None = None,
    baseline: str | None = None,
    caption: str | None = None,
    label: str | None = None,
    width: int | None = None,
) -> str:
    """A LaTeX float with a row per controller and world, and the best value of each column and world in bold.

    `columns` are those of `summary`, and by default the objectives with what must stand beside them.
    """
    if width not in (None, 1, 2):
        raise AnalysisError(f"A table is 1 or 2 columns wide, not {width}.")
    if label and not re.fullmatch(r"[\w:.+/-]+", label, re.ASCII):
        raise AnalysisError(f"LaTeX cannot use the label {label}. Give one such as tab:energy.")
    by_world = gather(select(runs, controllers, where or {}), lambda group: group.world)
    groups = [group for members in by_world.values() for group in members]
    baseline = baseline or runs.first_controller
    frame, known = chosen_summary(runs, groups, baseline)
    declared = shown_definitions(runs)
    words = Names(names or {}, runs, [*declared, *known])
    objectives = [name for name, one in declared.items() if one.role == "objective"]
    columns = [columns] if isinstance(columns, str) else columns
    columns = columns or [name for name in with_companions(objectives, declared) if name in known]
    for name in columns:
        require(name, known, "column")
    warn_of_hidden(groups, columns)

    worlds = [
        pd.Series([value_text(key, group.settings.get(key)) for group in groups], name=words.key(key))
        for key in world_keys(groups)
    ]
    labels = pd.Series([words.controller(group) for group in groups], name=CONTROLLER)
    values = [rounded_column(frame, name, known).rename(words.metric(name, known[name])) for name in columns]
    table = pd.concat([*worlds, labels, *values], axis=1)
    seeds = " to ".join(map(str, dict.fromkeys([frame["seeds"].min(), frame["seeds"].max()])))
    title = f"Results of {seeds} seed{'' if seeds == '1' else 's'} for each controller"
    if any(name not in groups[0].metrics and "_decision_" not in name for name in columns):
        base = next(iter(runs.baselines(baseline).values()))
        title += f", paired by seed with {words.controller(base)}"
    text = latex_float(
        Section(title, "", table),
        caption=caption,
        label=label or f"tab:{slug('-'.join(columns))}",
        width=width,
        own=[*words.own.values(), caption or ""],
    )
    text = f"% {SIGNATURE}.\n{PACKAGES}\n{text}"
    if out is not None:
        refuse_unsigned(Path(out))
        Path(out).parent.mkdir(parents=True, exist_ok=True)
        Path(out).write_text(text, encoding="utf-8")
    return text
