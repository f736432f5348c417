"""The summary as people read it: a few narrow tables of text, the same in every output."""

import math
from collections.abc import Sequence

import pandas as pd

from sim.analysis.reading.groups import Runs
from sim.analysis.tables.common_slots import common_slots
from sim.analysis.tables.quantities import QUANTITIES, WEIGHTED_ENERGY
from sim.analysis.tables.section import UNDEFINED, Section, number
from sim.analysis.tables.summary import summary

WORLD = "World"
INTERVALS = "Values are means over seeds ± the half-width of a 95 % t interval. One seed gives no interval."
_QUEUEING = {
    "none": "nothing waits, since every piece has a link and a CPU to itself",
    "fifo": "links and CPUs serve in order of arrival",
    "shared": "links serve in order of arrival, and pieces share CPUs",
}


def summary_sections(runs: Runs, baseline: str | None = None) -> list[Section]:
    """The tables that apply. Energy always stands beside violations, and latency beside lost bits."""
    frame = summary(runs, baseline)
    energy = ["energy_weighted_j", "energy_total_j", "energy_gap", "violation_rate"]
    latency = ["latency_s", "latency_p95_s", "lost_share", "unavoidable_violations"]
    rate = ["rate_bps", "rate_ratio", "fairness", "uncovered_devices"]
    system = ["completed_bps", "joules_per_bit", "energy_wpt_j", "energy_flight_j"]
    tables = [
        _section("Energy and violations", WEIGHTED_ENERGY, frame, energy),
        _section("Latency and losses", "Latency covers completed bits only.", frame, latency),
        _section(
            "Computation rate", "The rate is weighted; the optimum is the best binary decision.", frame, rate
        ),
    ]
    if "energy_wpt_j" in frame or "energy_flight_j" in frame:
        sentence = (
            "Completed bits are unweighted. Energy per bit covers computing, sending and WPT, not flight."
        )
        tables.append(_section("The whole system", sentence, frame, [*system, "violation_rate"]))
    if baseline is not None:
        tables += _against(frame, baseline)
    if any(len(groups) > 1 for groups in runs.worlds.values()):
        tables.append(_in_common(common_slots(runs, baseline)))
    return [table for table in tables if table is not None]


def _against(frame: pd.DataFrame, baseline: str) -> list[Section | None]:
    sentence = "Each seed is paired with the baseline's run of that seed in the same world."
    savings = ["weighted_saving", "total_saving", "violation_rate", "violation_rate_diff"]
    differences = ["energy_weighted_j_diff", "energy_total_j_diff", "violation_rate_diff"]
    tables = {
        "Savings": savings,
        "Differences": [*differences, "latency_s_diff", "lost_share_diff"],
        "Computation rate": ["rate_gain", "rate_bps_diff"],
    }
    return [
        _section(f"{title} against {baseline}", sentence, frame, columns, counts=["pairs"])
        for title, columns in tables.items()
    ]


def _in_common(frame: pd.DataFrame) -> Section | None:
    if frame.empty:
        return None
    late = ", ".join(frame.loc[~frame["included"], "name"].unique())
    sentence = "Violations cover all slots." + (f" Set aside as nearly always late: {late}." if late else "")
    if (frame["seeds"] == 0).any():
        sentence += " Controllers that share no seed have no slots in common."
    counts = [f"{row.common_slots:,} of {row.measured_slots:,}" for row in frame.itertuples()]
    frame = frame.assign(slots=pd.Series(counts).where(frame["included"], UNDEFINED))
    columns = ["energy_weighted_j", "energy_total_j", "weighted_saving", "total_saving", "violation_rate"]
    title = "Energy over the slots in which every controller met the limit"
    return _section(title, sentence, frame, columns, counts=["slots"], keep=True)


def _section(
    title: str,
    sentence: str,
    frame: pd.DataFrame,
    columns: Sequence[str],
    counts: Sequence[str] = ("seeds",),
    keep: bool = False,
) -> Section | None:
    """A table of the worlds that have the first of `columns`, or with `keep` of all. Empty columns go."""
    if not keep:
        if columns[0] not in frame:
            return None
        frame = frame[frame[columns[0]].notna().groupby(frame["world"]).transform("any")]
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
    table |= {count.capitalize(): frame[count] for count in counts}
    for column in columns:
        if column in frame and frame[column].notna().any():
            quantity = QUANTITIES[column.removesuffix("_diff")]
            heading = f"Δ {quantity.heading}" if column.endswith("_diff") else quantity.heading
            shown = frame[[column, f"{column}_ci"]].to_numpy(float) * quantity.scale
            cells = [_with_interval(mean, ci, quantity.digits) for mean, ci in shown]
            table[heading] = pd.Series(cells, index=frame.index)
    return Section(title, " ".join([*context, sentence]), pd.DataFrame(table))


def _with_interval(mean: float, ci: float, digits: int) -> str:
    return number(mean, digits) if math.isnan(ci) else f"{number(mean, digits)} ± {number(ci, 2)}"
