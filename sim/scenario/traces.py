"""Traces (a row per slot, a column per node) and tracks (a row per timed point), from tables of numbers."""

import re
from pathlib import Path

import numpy as np

from sim.arrays import Floats
from sim.errors import InputError
from sim.scenario.tables import read_numbers
from sim.scenario.values import Trace

ROW_LABEL = re.compile(
    r"(|#|no\.?|id|row|index|idx|unnamed.*|slots?|frames?|steps?|episodes?|rounds?|samples?|t|time\w*)(\W.*|_.*)?"
)
WRONG_UNIT = re.compile(r"(?<![a-z])([kg]?bits?|[kmg]?bytes?|[kmg]b|dbm?)(?![a-z])")
TRACK_COLUMNS = {
    "time_s": r"t|time",
    "node": r"node|uav|device|id|(node|uav|device)_id",
    "x_m": "x",
    "y_m": "y",
    "z_m": "z|altitude",
}


def read_trace(path: Path, trace: Trace, slots: int, count: int, noun: str) -> Floats:
    """(slots, count) The first rows of a trace."""
    values, names, unclear, may_be_one_column = read_numbers(path, trace.variable, trace.header)
    if may_be_one_column and count == 1:
        raise InputError(
            f"{path.name} may be two columns, or one with decimal commas. Write decimal points, or name both columns."
        )
    shape = values.shape
    if shape[1] not in (count, count + 1) and shape[0] in (count, count + 1):
        raise InputError(
            f"{path.name} has {shape[0]} rows and {shape[1]} columns, but there are {count} {noun}s. "
            f"If it is transposed, save it with a row per slot and a column per {noun}."
        )
    while values.shape[1] > 1:
        label = next((at for at, name in enumerate(names or ()) if _labels_rows(name, at)), None)
        steps = np.diff(values[:, label or 0])
        if label is None and (values.shape[1] <= count or values[0, 0] not in (0, 1) or (steps != 1).any()):
            break
        if len(steps) and (steps[0] <= 0 or not np.allclose(steps, steps[0])):
            raise InputError(
                f"{path.name} has gaps, repeats or disorder in its slot column. Give every slot in turn."
            )
        values = np.delete(values, label or 0, axis=1)
        names = names and [name for at, name in enumerate(names) if at != (label or 0)]
    if values.shape[1] != count:
        raise InputError(
            f"{path.name} has {values.shape[1]} columns of values, but there are {count} {noun}s."
        )
    counters = (np.diff(values, axis=0) == 1).all(axis=0) & np.isin(values[0], (0, 1))
    if (
        len(values) >= 10
        and counters[0]
        and not counters.all()
        and not (names and re.search(r"\d", names[0]))
    ):
        raise InputError(
            f"{path.name} counts its rows in its first column, which leaves {count - 1} columns for {count} {noun}s. "
            f"If that column is a {noun}'s, save a CSV whose header numbers the {noun}s."
        )
    if unclear and len(values) > slots:
        raise InputError(
            f"{path.name} starts with a row that counts its columns, which may be a header or the first slot. "
            "Add header = true or header = false beside trace."
        )
    if len(values) < slots:
        raise InputError(
            f"{path.name} has {len(values)} rows, but slots is {slots}. Lower slots, or add rows."
        )
    return values[:slots, _node_order(path, names, noun)] if names else values[:slots]


def _node_order(path: Path, names: list[str], noun: str) -> list[int]:
    """The columns in the order of the numbers in their names, if they are named alike."""
    for name in filter(WRONG_UNIT.search, names):
        raise InputError(
            f"{path.name} has the column {name!r}, but tasks are in Mbit and gains are power ratios, not dB. "
            "Convert the values, and rename the columns."
        )
    stems = {re.sub(r"[\W\d_]", "", name) for name in names}
    numbers = [re.findall(r"\d+", name) for name in names]
    if len(stems) > 1 or any(len(found) != 1 for found in numbers):
        return list(range(len(names)))
    if stems & {"slot", "frame", "step"}:
        raise InputError(
            f"{path.name} has a column for each slot: it is transposed. Give one for each {noun}."
        )
    if len({int(number) for (number,) in numbers}) < len(names):
        raise InputError(
            f"{path.name} has two columns for one {noun}. Its columns are: {', '.join(names):.200}."
        )
    return sorted(range(len(names)), key=lambda column: int(numbers[column][0]))


def _labels_rows(name: str, column: int) -> bool:
    """Whether a header names a column of slots, times or row numbers, and not a node as `t_1` does."""
    name = name.lstrip("# ")
    return bool((name or not column) and ROW_LABEL.fullmatch(name) and not re.search(r"[a-z]_?\d+$", name))


def read_track(path: Path, start_m: Floats, noun: str) -> Floats:
    """Rows of time, node, x, y and z, sorted by node and time. A node that the file leaves out stays at its start."""
    values, names, *_ = read_numbers(
        path, wanted=lambda name: any(_names(name, key) for key in TRACK_COLUMNS)
    )
    if names is None:
        if values.shape[1] == 6 and (np.diff(values[:, 0]) == 1).all():
            values = values[:, 1:]
        if values.shape[1] != 5:
            raise InputError(
                f"{path.name} has no header, so it needs the five columns {', '.join(TRACK_COLUMNS)}."
            )
        names = list(TRACK_COLUMNS)
    columns = {}
    for key in TRACK_COLUMNS:
        found = [index for index, name in enumerate(names) if _names(name, key)]
        if len(found) > 1 and key == "node":  # "id" beside "uav" numbers the rows
            found = [index for index in found if names[index] != "id"]
        if len(found) != 1:
            raise InputError(
                f"{path.name} needs one column named {key}, but has {len(found) or 'none'}. Units are s and m."
            )
        columns[key] = values[:, found[0]]
    rows = np.column_stack(list(columns.values()))
    if (unknown := ~np.isin(columns["node"], np.arange(len(start_m)))).any():
        raise InputError(
            f"{path.name} names {noun} {columns['node'][unknown][0]:g}, but they are numbered 0 to {len(start_m) - 1}."
        )
    if np.abs(rows[:, 2:]).max() > 1e8 or np.abs(rows[:, 0]).max() > 1e8:
        raise InputError(f"{path.name} has a value above 1e8. Give metres, and seconds from the run's start.")
    still = np.setdiff1d(np.arange(len(start_m)), columns["node"]).astype(int)
    rows = np.unique(np.vstack([rows, np.column_stack([0 * still, still, start_m[still]])]), axis=0)
    rows = rows[np.argsort(rows[:, 1], kind="stable")]
    for time, node in rows[1:, :2][(np.diff(rows[:, :2], axis=0) == 0).all(axis=1)][:1]:
        raise InputError(f"{path.name} puts {noun} {node:g} in two places at {time:g} s.")
    return rows


def _names(header: str, key: str) -> bool:
    """Whether a header means this column of a track, as `Time (s)` means `time_s`."""
    unit = "" if key == "node" else rf"([\W_]*{key[-1]}\W*){{0,2}}"
    return bool(re.fullmatch(rf"\W*({TRACK_COLUMNS[key]}){unit}", header.replace(" ", "_")))
