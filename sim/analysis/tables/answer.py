"""What a summary opens with: who is best and by how much, in sentences and in one table for each objective."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import pandas as pd

from sim.analysis.reading.definitions import Definitions
from sim.analysis.reading.groups import Runs, definitions_of
from sim.analysis.reading.settings import gather
from sim.analysis.tables.layout import tabulate
from sim.analysis.tables.overview import caveats
from sim.analysis.tables.ranking import Ranking, rankings
from sim.analysis.tables.savings import margin_name
from sim.analysis.tables.section import Section, number
from sim.analysis.tables.verdicts import MARGIN, companions, verdicts


class Answer(NamedTuple):
    verdicts: list[str]
    section: Section


def answers(runs: Runs, baseline: str | None = None) -> list[Answer]:
    """One for each scenario and objective."""
    found = gather(rankings(runs, baseline), lambda one: (one.baseline.scenario, one.objective))
    return [_answer(of_objective, len(runs.worlds) == 1) for of_objective in found.values()]


def _answer(worlds: Sequence[Ranking], alone: bool) -> Answer:
    definitions = definitions_of([group for ranking in worlds for group in ranking.groups])
    contested = [ranking for ranking in worlds if len(ranking.groups) > 1]
    return Answer(list(verdicts(contested, definitions, alone)), _table(worlds, bool(contested), definitions))


def _table(worlds: Sequence[Ranking], contested: bool, definitions: Definitions) -> Section:
    name = worlds[0].objective
    objective, margin = definitions[name], margin_name(name)
    baselines = list(dict.fromkeys(ranking.baseline.name for ranking in worlds))
    baseline = baselines[0] if len(baselines) == 1 else "the first controller"
    per_bit = [ranking.per_bit for ranking in worlds]
    basis = ", per bit" if all(per_bit) else ", per bit where the work differs" if any(per_bit) else ""
    title = f"{'Gain' if objective.better == 'higher' else 'Saving'} on {baseline}{basis}"
    # A gap belongs to the objective of its own table, and one without such an objective to all.
    others = {one.group for one in definitions.values() if one.role == "objective"} - {objective.group}
    columns = [
        *([name, margin] if contested else [name]),
        *(companion for ranking in worlds for companion in companions(ranking, definitions)),
        *(gap for gap, one in definitions.items() if one.role == "gap" and one.group not in others),
        *(time for time in definitions if time.endswith("_decision_median_s")),
    ]
    return tabulate(
        f"{objective.title}, in brief",
        f"{_lengths(worlds)} {caveats([name], definitions)}",
        pd.concat([ranking.rows for ranking in worlds], ignore_index=True),
        ["seeds", *columns],
        {**definitions, margin: replace(MARGIN, title=title, beside=objective.beside)},
    )


def _lengths(worlds: Sequence[Ranking]) -> str:
    lengths = []
    for summary in (ranking.baseline.first.summary for ranking in worlds):
        warmup = f"the first {summary.warmup_slots:,} of them a" if summary.warmup_slots else "with no"
        lengths.append(f"{summary.slots:,} slots of {number(summary.slot_s)} s, {warmup} warm-up")
    return f"Each run has {'; or '.join(dict.fromkeys(lengths))}."
