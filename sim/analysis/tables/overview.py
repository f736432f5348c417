"""The summary as people read it: a few narrow tables of text, the same in every output.

The results' own definitions say which tables there are, and what stands in each.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import pandas as pd

from sim.analysis.reading.definitions import Definition, Definitions
from sim.analysis.reading.groups import Runs, definitions_of
from sim.analysis.reading.settings import gather
from sim.analysis.tables.common_slots import common_slots
from sim.analysis.tables.layout import tabulate
from sim.analysis.tables.savings import is_energy, margin_definitions, margin_name, same_work
from sim.analysis.tables.section import UNDEFINED, Section
from sim.analysis.tables.summary import summary

INTERVALS = (
    "Values are means over seeds ± the half-width of a 95 % t interval. "
    "There is none for one seed, or where all seeds agree."
)
_PAIRED = "Each seed is paired with the baseline's run of that seed in the same world."
_PER_SLOT = "Savings are per slot, for the same work."
_PER_BIT = "A saving is per completed bit, WPT included, where the work or the downtime differs."


def summary_sections(runs: Runs, baseline: str | None = None) -> list[Section]:
    """The tables that apply."""
    frame, definitions = summary(runs, baseline), shown_definitions(runs)
    groups = metric_groups(definitions)
    tables = []
    for title, names in groups.items():
        columns = with_companions(names, definitions)
        if len(rows := _worlds_with(frame, names)):
            sentence = caveats([name for name in columns if name in rows], definitions)
            tables.append(tabulate(title, sentence, rows, ["seeds", *columns], definitions))
    if baseline is not None:
        tables += _against(baseline, frame, groups, definitions)
    contested = any(len(members) > 1 for members in runs.worlds.values())
    if contested and len(common := common_slots(runs, baseline)):
        tables.append(_in_common(common, definitions))
    return tables


def metric_groups(definitions: Definitions) -> dict[str, list[str]]:
    """The metrics of each declared table, by its title."""
    grouped = [name for name, definition in definitions.items() if definition.group]
    return gather(grouped, lambda name: str(definitions[name].group))


def shown_definitions(runs: Runs) -> dict[str, Definition]:
    """The results' definitions, with the work beside the energy if a world's controllers did different work."""
    definitions = definitions_of(runs.groups)
    definitions |= margin_definitions(definitions)
    energy, worlds = definitions.get("energy_total_j"), runs.complete_groups.values()
    if energy and not all(same_work(group, groups[0]) for groups in worlds for group in groups):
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
) -> Iterator[Section]:
    sentence, savings = _savings(frame)
    columns = ["pairs", *savings, "violation_rate", "violation_rate_diff"]
    if len(rows := _worlds_with(frame, ["weighted_saving", "total_saving"])):
        yield tabulate(f"Savings against {baseline}", f"{_PAIRED} {sentence}", rows, columns, definitions)
    for title, names in groups.items():
        compared = [name for name in names if definitions[name].is_compared]
        gain = [margin_name(name) for name in compared if not is_energy(name)]
        columns = ["pairs", *gain, *(f"{name}_diff" for name in with_companions(compared, definitions))]
        differences = [f"{name}_diff" for name in compared]
        rows = _worlds_with(frame, differences)
        if rows.filter(differences).any(axis=None):
            yield tabulate(f"{title} against {baseline}", _PAIRED, rows, columns, definitions)


def _savings(frame: pd.DataFrame) -> tuple[str, list[str]]:
    """A sentence on which kind the savings are, and their columns, with the work beside any that is per bit."""
    savings = ["weighted_saving", "total_saving"]
    if "saving_per" not in frame:
        return "", []
    if not (frame["saving_per"] == "bit").any():
        return _PER_SLOT, savings
    down = ["uav_down_s"] if "uav_down_s" in frame and frame["uav_down_s"].any() else []
    return _PER_BIT, ["saving_per", *savings, "completed_bps", *down]


def _in_common(frame: pd.DataFrame, definitions: Definitions) -> Section:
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
    return tabulate(title, sentence, frame, columns, definitions)


def _worlds_with(frame: pd.DataFrame, columns: Sequence[str]) -> pd.DataFrame:
    """The rows of the worlds in which any of `columns` has a value."""
    filled = frame.reindex(columns=list(columns)).notna().any(axis=1)
    return frame[filled.groupby(frame["world"]).transform("any")]
