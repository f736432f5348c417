"""From a frame of means and intervals to a table for people, with the best of each world marked."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from sim.analysis.reading.definitions import Definition, Definitions
from sim.analysis.tables.ranking import misses_beside, rank
from sim.analysis.tables.rounding import rounded
from sim.analysis.tables.savings import all_agree, is_energy
from sim.analysis.tables.section import Section

WORLD, CONTROLLER = "World", "Controller"
_QUEUEING = {
    "none": "nothing waits",
    "fifo": "links and CPUs serve in order of arrival",
    "shared": "links serve in order of arrival, and pieces share CPUs",
}
_LABELS = {"seeds": "Seeds", "pairs": "Pairs", "slots": "Slots", "saving_per": "Saving per"}


def tabulate(
    title: str, sentence: str, frame: pd.DataFrame, columns: Sequence[str], definitions: Definitions
) -> Section:
    """What all rows share, such as their world, goes into the sentence."""
    table, context = {}, []
    worlds, modes = frame["world"].unique(), frame["queueing"].dropna().unique()
    if len(worlds) > 1:
        table[WORLD] = frame["world"]
    else:
        context.append(f"World: {worlds[0]}.")
    if len(modes) > 1:
        table["Queueing"] = frame["queueing"]
    elif len(modes) == 1:
        context.append(f"Queueing: {modes[0]} ({_QUEUEING.get(modes[0], 'see the scenario')}).")
    table[CONTROLLER] = frame["name"]
    for column in [column for column in columns if column in frame and frame[column].notna().any()]:
        if column in _LABELS:
            table[_LABELS[column]] = frame[column]
        elif definition := define(column, definitions):
            table[definition.heading] = rounded_column(frame, column, definitions)
    return Section(title, " ".join([*context, sentence]).strip(), pd.DataFrame(table))


def define(column: str, definitions: Definitions) -> Definition | None:
    """The definition of a metric, or of its difference from a baseline."""
    if column in definitions:
        return definitions[column]
    if definition := definitions.get(column.removesuffix("_diff")):
        return replace(definition, title=f"Δ {definition.title}", minimum=None, maximum=None)
    return None


def rounded_column(frame: pd.DataFrame, column: str, definitions: Definitions) -> "pd.Series[Any]":
    """A column's cells. Values that read the same are best together, unless all of a world do."""
    definition = define(column, definitions) or Definition(column)
    values = frame[[column, f"{column}_ci"]].to_numpy(float)
    cells = {row: rounded(mean, ci, definition) for row, (mean, ci) in zip(frame.index, values, strict=True)}
    rivals = frame[(frame["status"] == "complete") & frame[column].notna() & bool(definition.better)]
    for _, world in rivals.groupby("world"):
        if is_energy(column.removesuffix("_diff")) and not all_agree(world):
            continue  # the least energy may be that of the least work
        scores = definition.sign * world[column]
        order, passed_over = rank(world, scores, misses_beside(definition, definitions))
        tied = [row for row in order if cells[row].value_text == cells[order[0]].value_text]
        if len(tied) < len(world):
            cells |= {row: replace(cells[row], best=True) for row in tied}
        cells |= {row: replace(cells[row], passed_over=True) for row in passed_over}
    return pd.Series(cells, dtype=object)
