"""A list of tasks: a row per task."""

from dataclasses import dataclass

import numpy as np

from sim.arrays import Floats
from sim.scenario.file_keys import TaskFile
from sim.scenario.readers.columns import LabelledSheet, Quantity
from sim.scenario.readers.ids import Ids, node_quantity, read_ids
from sim.scenario.readers.sheet import Sheet
from sim.scenario.readers.times import TIME, read_times
from sim.scenario.readers.units import BITS, MULTIPLES, SECONDS

USER = node_quantity("user", bare_id=False)
SIZE = Quantity("size", ("((task|data|input) ?)?size", "task|data|input|"), BITS, needs_unit=True)
CYCLES = Quantity("cycles", ("(cpu ?)?cycles",), MULTIPLES)
CYCLES_PER_BIT = Quantity("cycles_per_bit", ("cycles ?(per)? ?bit",))
DEADLINE = Quantity("deadline", ("deadline|ddl",), SECONDS)


@dataclass(frozen=True)
class TaskRows:
    """In the file's order. What it has no column for is None."""

    time_s: Floats
    ids: Ids
    bits: Floats
    cycles: Floats | None
    deadline_s: Floats | None
    """From the task's arrival."""
    table: LabelledSheet


def read_tasks(sheet: Sheet, file: TaskFile, users: int) -> TaskRows:
    table = LabelledSheet(sheet, file.columns, [TIME, USER, SIZE, CYCLES, CYCLES_PER_BIT, DEADLINE])
    time_s, bits = read_times(table, file.time_format), _within(table, SIZE, 1, 1e12, "bits")
    if users > 1:
        table.column(USER)
    ids = read_ids(table, USER) or Ids(["0"], np.zeros(len(bits), np.int64))
    deadline_s = _within(table, DEADLINE, 1e-6, 1e8, "s from the arrival") if table.find(DEADLINE) else None
    return TaskRows(time_s, ids, bits, _cycles(table, bits), deadline_s, table)


def _cycles(table: LabelledSheet, bits: Floats) -> Floats | None:
    if CYCLES not in table.given and table.find(CYCLES_PER_BIT):
        return bits * _within(table, CYCLES_PER_BIT, 1e-6, 1e6, "cycles per bit")
    if not (column := table.find(CYCLES)):
        return None
    cycles = _within(table, CYCLES, 1, 1e18, "cycles")
    table.sheet.refuse(
        np.full(len(bits), (cycles < bits / 100).all()),
        column.at,
        "That is too few cycles for a whole task. Name the column cycles_per_bit, cycles_million or cycles_billion "
        "in columns.",
    )
    return cycles


def _within(table: LabelledSheet, quantity: Quantity, low: float, high: float, unit: str) -> Floats:
    values = table.numbers(quantity)
    remedy = f"Give {low:g} to {high:g} {unit}, or name the column's unit in columns."
    table.sheet.refuse((values < low) | (values > high), table.column(quantity).at, remedy)
    return values
