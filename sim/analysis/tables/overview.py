"""The summary as people read it: a few narrow tables of text, the same in every output.

The results' own definitions say which tables there are, and what stands in each.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import pandas as pd

from sim.analysis.reading.definitions import Definition
from sim.analysis.reading.groups import Runs, definitions_of
from sim.analysis.reading.settings import gather
from sim.analysis.tables.common_slots import common_slots
from sim.analysis.tables.savings import MARGINS, same_work
from sim.analysis.tables.section import UNDEFINED, Section, number
from sim.analysis.tables.summary import summary

Definitions = Mapping[str, Definition]

WORLD = "World"
INTERVALS = "Values are means over seeds ± the half-width of a 95 % t interval. One seed gives no interval."
_QUEUEING = {
    "none": "nothing waits, since every piece has a link and a CPU to itself",
    "fifo": "links and CPUs serve in order of arrival",
    "shared": "links serve in order of arrival, and pieces share CPUs",
}
_PAIRED = "Each seed is paired with the baseline's run of that seed in the same world."
_PER_SLOT = "Savings are per slot, for the same work."
_PER_BIT = "A saving is per completed bit, WPT included, where the work or the downtime differs."
_LABELS = {"seeds": "Seeds", "pairs": "Pairs", "slots": "Slots", "saving_per": "Saving per"}


def summary_sections(runs: Runs, baseline: str | None = None) -> list[Section]:
    """The tables that apply."""
    frame, definitions = summary(runs, baseline), shown_definitions(runs)
    groups = gather(definitions, lambda name: definitions[name].group or "")
    groups.pop("", None)
    tables = []
    for title, names in groups.items():
        columns = with_companions(names, definitions)
        rows = _worlds_with(frame, names)
        sentence = caveats([name for name in columns if name in rows], definitions)
        tables.append(_section(title, sentence, rows, ["seeds", *columns], definitions))
    if baseline is not None:
        tables += _against(baseline, frame, groups, definitions)
    if any(len(members) > 1 for members in runs.worlds.values()):
        tables.append(_in_common(common_slots(runs, baseline), definitions))
    return [table for table in tables if table is not None]


def shown_definitions(runs: Runs) -> dict[str, Definition]:
    """The results' definitions, with the work beside the energy if a world's controllers did different work."""
    definitions = definitions_of(runs.groups) | MARGINS
    complete = ([group for group in groups if group.first.complete] for groups in runs.worlds.values())
    energy = definitions.get("energy_total_j")
    if energy and not all(same_work(group, groups[0]) for groups in complete for group in groups):
        caveat = f"{energy.caveat} The controllers did different work, so compare their energy per bit."
        definitions["energy_total_j"] = replace(
            energy, beside=(*energy.beside, "completed_bps"), caveat=caveat.strip()
        )
    return definitions


def with_companions(names: Sequence[str], definitions: Definitions) -> list[str]:
    """The metrics, and then those that must stand beside them."""
    names = [name for name in names if name in definitions]
    companions = [other for name in names for other in definitions[name].beside if other in definitions]
    return list(dict.fromkeys([*names, *companions]))


def caveats(names: Sequence[str], definitions: Definitions) -> str:
    return " ".join(filter(None, dict.fromkeys(definitions[name].caveat for name in names)))


def _against(
    baseline: str, frame: pd.DataFrame, groups: Mapping[str, list[str]], definitions: Definitions
) -> Iterator[Section | None]:
    sentence, savings = _savings(frame)
    columns = ["pairs", *savings, "violation_rate", "violation_rate_diff"]
    rows = _worlds_with(frame, ["weighted_saving", "total_saving"])
    yield _section(f"Savings against {baseline}", f"{_PAIRED} {sentence}", rows, columns, definitions)
    for title, names in groups.items():
        compared = [name for name in names if definitions[name].is_compared]
        gain = ["rate_gain"] if "rate_bps" in compared else []
        columns = ["pairs", *gain, *(f"{name}_diff" for name in with_companions(compared, definitions))]
        rows = _worlds_with(frame, [f"{name}_diff" for name in compared])
        yield _section(f"{title} against {baseline}", _PAIRED, rows, columns, definitions)


def _savings(frame: pd.DataFrame) -> tuple[str, list[str]]:
    """A sentence on which kind the savings are, and their columns, with the work beside any that is per bit."""
    savings = ["weighted_saving", "total_saving"]
    if "saving_per" not in frame:
        return "", []
    if not (frame["saving_per"] == "bit").any():
        return _PER_SLOT, savings
    down = ["uav_down_s"] if "uav_down_s" in frame and frame["uav_down_s"].any() else []
    return _PER_BIT, ["saving_per", *savings, "completed_bps", *down]


def _in_common(frame: pd.DataFrame, definitions: Definitions) -> Section | None:
    if frame.empty:
        return None
    kind, savings = _savings(frame)
    sentence = f"Violations and downtime cover all slots. {kind}".strip()
    if late := ", ".join(frame.loc[~frame["included"], "name"].unique()):
        sentence += f" Set aside as nearly always late or without work: {late}."
    if (frame["seeds"] == 0).any():
        sentence += " Controllers that share no seed have no slots in common."
    counts = [f"{row.common_slots:,} of {row.measured_slots:,}" for row in frame.itertuples()]
    frame = frame.assign(slots=pd.Series(counts).where(frame["included"], UNDEFINED))
    energies = ["energy_weighted_j", "energy_total_j"]
    columns = ["slots", *dict.fromkeys([*energies, *savings, *with_companions(energies, definitions)])]
    title = "Energy over the slots in which every controller had work and met the limit"
    return _section(title, sentence, frame, columns, definitions)


def _worlds_with(frame: pd.DataFrame, columns: Sequence[str]) -> pd.DataFrame:
    """The rows of the worlds in which any of `columns` has a value."""
    filled = frame.reindex(columns=list(columns)).notna().any(axis=1)
    return frame[filled.groupby(frame["world"]).transform("any")]


def _section(
    title: str, sentence: str, frame: pd.DataFrame, columns: Sequence[str], definitions: Definitions
) -> Section | None:
    """A table of `frame`, if it has rows. Empty columns go."""
    if frame.empty:
        return None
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
    table["Controller"] = frame["name"]
    for column in [column for column in columns if column in frame and frame[column].notna().any()]:
        name = column if column in definitions else column.removesuffix("_diff")
        if column in _LABELS:
            table[_LABELS[column]] = frame[column]
        elif definition := definitions.get(name):
            shown = frame[[column, f"{column}_ci"]].to_numpy(float) * definition.scale
            cells = [_with_interval(mean, ci, definition.digits) for mean, ci in shown]
            table[("" if name == column else "Δ ") + definition.heading] = pd.Series(cells, index=frame.index)
    return Section(title, " ".join([*context, sentence]).strip(), pd.DataFrame(table))


def _with_interval(mean: float, ci: float, digits: int) -> str:
    return number(mean, digits) if math.isnan(ci) else f"{number(mean, digits)} ± {number(ci, 2)}"
