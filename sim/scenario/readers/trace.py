"""A trace: a row per slot and a column per node."""

import re
from pathlib import Path

import numpy as np

from sim.arrays import Floats
from sim.errors import InputError
from sim.scenario.readers.columns import locate
from sim.scenario.readers.formats import read_sheet, reading
from sim.scenario.readers.sheet import ROW_LABEL, Sheet, counts_up
from sim.scenario.values import File, Trace

NOTE = re.compile(r"(notes?|comments?|remarks?|labels?)\W*")
TASK_FIELD = re.compile(
    r"arriv|release|deadline|ddl|cycles|priority|job|^(task|uav|device|node|user)[\W_]*(id)?$"
)
STATED_UNIT = re.compile(r"(?<![a-z])([kmg]?bits?|[kmg]?bytes?|[kmg]b|[kg]?bps|dbm?)(?![a-z])")
NUMBERED = re.compile(r"\D*(\d+)\D*")


def read_trace(path: Path, file: File, trace: Trace, slots: int, count: int, noun: str) -> Floats:
    """(slots, count) The first rows of a trace, in the file's unit."""
    with reading(path):
        sheet = read_sheet(path, file.variable or trace.variable, header=trace.header, numbered=True)
        if file.columns:
            columns = _given_columns(sheet, file, count, noun)
            _check_units([sheet.names[at] for at in columns], trace.unit)
            values = np.column_stack([sheet.numbers(at) for at in columns])
        else:
            values = _guessed_values(sheet, trace, count, noun)
        if sheet.may_start_with_header and len(values) > slots:
            raise InputError(
                "starts with a row that counts its columns, which may be a header or the first slot. "
                "Add header = true or header = false beside trace."
            )
        if len(values) < slots:
            raise InputError(f"has {len(values)} rows, but slots is {slots}. Lower slots, or add rows.")
        return values[:slots]


def _given_columns(sheet: Sheet, file: File, count: int, noun: str) -> list[int]:
    ours = [f"{noun.lower()}_{node}" for node in range(count)]
    if file.columns.keys() != set(ours):
        raise InputError(
            f"needs a column for each {noun}: name {ours[0]} to {ours[-1]} in columns, and no others."
        )
    return [locate(sheet, file.columns[name]) for name in ours]


def _guessed_values(sheet: Sheet, trace: Trace, count: int, noun: str) -> Floats:
    """The columns of numbers, but for one of slots or times."""
    if sheet.may_be_one_column and count == 1:
        raise InputError("may be two columns, or one with decimal commas. Use points, or name both.")
    numeric = np.array([sheet.has_numbers(at) for at in range(len(sheet.names))])
    columns = [at for at, name in enumerate(sheet.names) if numeric[at] and not NOTE.fullmatch(name)]
    if not columns:
        raise InputError(f"has no column of numbers. Give one for each {noun}.")
    values = np.column_stack([sheet.numbers(at) for at in columns])
    names = [sheet.names[at] for at in columns]
    _check_names(names, noun)
    _check_units(names, trace.unit)
    if len(columns) not in (count, count + 1) and len(values) in (count, count + 1):
        raise InputError(
            f"has {len(values)} rows and {len(columns)} columns of numbers, but there are {count} {noun}s. "
            f"If it is transposed, save it with a row per slot and a column per {noun}."
        )
    values, names = _without_slot_columns(values, names, count)
    if len(names) != count:
        text = "" if numeric.all() else f" It has {sheet.describe(0, int(numeric.argmin()))}."
        raise InputError(f"has {len(names)} columns of values, but there are {count} {noun}s.{text}")
    if trace.header is not False and _first_is_a_clock(values, names):
        raise InputError(
            f"counts its rows or tells their time in its first column, which leaves {count - 1} columns for "
            f"{count} {noun}s. Add the missing column, and name the first one slot. If that one is a {noun}'s, "
            "add header = false beside trace."
        )
    return values[:, _node_order(names, noun)]


def _check_names(names: list[str], noun: str) -> None:
    if _stem(names[1:]) in ("slot#", "frame#", "step#"):
        raise InputError(f"has a column for each slot: it is transposed. Give one for each {noun}.")
    for name in names:
        if TASK_FIELD.search(name) and not _stem([name]) and len(set(names)) > 1:
            raise InputError(
                f"has the column {name!r}, so it seems to be a list of tasks. A trace has a row per slot and a "
                f"column per {noun}: add up the list by slot and {noun}, or give it as users.tasks.list."
            )


def _check_units(names: list[str], unit: str | None) -> None:
    """A header's unit must be the trace's. MB and kB may be bits or bytes, so the user has to say."""
    spellings = f"{unit or 'mbit'}s?" + (f"|{unit[0]}b" if unit else "")
    for name in names:
        if any(not re.fullmatch(spellings, stated) for stated in STATED_UNIT.findall(name)):
            raise InputError(
                f"has the column {name!r}, but tasks are in {unit or 'Mbit'} and gains are power ratios, not dB. "
                'For tasks, add unit = "kbit", "mbyte" or the like beside trace. For gains, convert the values.'
            )


def _without_slot_columns(values: Floats, names: list[str], count: int) -> tuple[Floats, list[str]]:
    """A column of slots, times or row numbers is known by its name, or by being one too many and counting."""
    labels = [
        at for at, name in enumerate(names) if ROW_LABEL.fullmatch(name) and not re.search(r"[a-z]_?\d", name)
    ]
    counts = values[0, 0] in (0, 1) and counts_up(values[:, 0])
    if len(names) - len(labels) > count and (counts or _first_is_a_clock(values, names)):
        labels.append(0)
    if not all(_rises_evenly(values[:, at]) for at in labels):
        raise InputError("has gaps, repeats or disorder in its slot column. Give every slot in turn.")
    return np.delete(values, labels, axis=1), [name for at, name in enumerate(names) if at not in labels]


def _first_is_a_clock(values: Floats, names: list[str]) -> bool:
    """Whether the first column rises as no node's would by chance. The odder its name, the fewer rows show that."""
    rises = np.all(np.diff(values, axis=0) > 0, axis=0)
    if _stem(names[:1]) or not rises[0] or len(values) < 2:
        return False
    even = bool(names[0]) and len(values) >= 3 and _rises_evenly(values[:, 0])
    return bool(_stem(names[1:])) or (not rises.all() and (even or len(values) >= 8))


def _rises_evenly(column: Floats) -> bool:
    steps = np.diff(column)
    return bool((steps > 0).all() and np.allclose(steps, steps[:1]))


def _stem(names: list[str]) -> str:
    """What names such as `uav_0` and `UAV 1` share, which is `uav#`. It is empty unless they are numbered alike."""
    stems = {re.sub(r"[\W\d_]", "", name) + "#" if NUMBERED.fullmatch(name) else "" for name in names}
    return stems.pop() if len(stems) == 1 else ""


def _node_order(names: list[str], noun: str) -> list[int]:
    """The columns in the order of the numbers in their names, if they are numbered alike."""
    numbers = [int(NUMBERED.sub(r"\1", name)) for name in names] if _stem(names) else range(len(names))
    if len(set(numbers)) < len(names):
        raise InputError(f"has two columns for one {noun}. Its columns are: {', '.join(names):.200}.")
    return sorted(range(len(names)), key=lambda at: numbers[at])
