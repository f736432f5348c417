"""The key `users.tasks.list`: the tasks of a file, on the run's clock."""

from dataclasses import dataclass

import numpy as np

from sim.arrays import Columns, Floats, Ints, sealed
from sim.errors import InputError
from sim.scenario.file_keys import TaskFile, as_file
from sim.scenario.inputs import node_range, period, span
from sim.scenario.nodes import Nodes
from sim.scenario.readers.formats import read_sheet, reading
from sim.scenario.readers.tasks import read_tasks
from sim.scenario.readers.times import time_text
from sim.scenario.values import MEGA


@dataclass(frozen=True, eq=False)
class TaskList:
    """Sorted by time. What the file has no column for is None."""

    slot: Ints
    """The first that starts at or after the task's arrival."""
    time_s: Floats
    user: Ints
    bits: Floats
    cycles: Floats | None
    deadline_s: Floats | None


def task_list(given: str | TaskFile, users: Nodes, most_in_a_slot: int) -> TaskList:
    """Tasks from before the run's start are left out."""
    key, file = "users.tasks.list", as_file(given, TaskFile)
    with reading(path := users.folder / file.file):
        rows = read_tasks(read_sheet(path, file.variable), file, users.count)
        numbers = users.numbered(rows.ids.names)
        first_s, last_s = rows.time_s.min(), rows.time_s.max()
        start_s = users.inputs.origin.start_s(first_s, file.start_s)
        time_s, last_slot_s = rows.time_s - start_s, (users.slots - 1) * users.slot_s
        # An arrival at 0.3 s is at the start of slot 3 of 0.1 s, whatever the rounding of either.
        rounding_s = 4 * np.spacing(np.abs(rows.time_s))
        slot = np.ceil((time_s - rounding_s) / users.slot_s).clip(0, users.slots).astype(np.int64)
        in_run = (time_s >= 0) & (slot < users.slots)
        if not in_run.any():
            raise InputError(
                f"goes from {time_text(first_s)} to {time_text(last_s)}, but the run's slots start from "
                f"{time_text(start_s)} to {time_text(start_s + last_slot_s)}, so it would have no task. Add start_s "
                f"beside file: the list's time at which the run starts, such as {first_s:.15g}."
            )
        if (busiest := np.unique_counts(slot[in_run]).counts.max()) > most_in_a_slot:
            raise InputError(
                f"has {busiest:,} tasks in one slot, but the limit here is {most_in_a_slot:,}. Shorten slot_s, or "
                "name the unit of its times in columns."
            )
    order = np.argsort(time_s, kind="stable")[np.count_nonzero(time_s < 0) :]
    optional = {"cycles": rows.cycles, "deadline_s": rows.deadline_s}
    columns: Columns = {"time_s": time_s, "user": numbers[rows.ids.of_row], "size_bit": rows.bits}
    columns |= {name: values for name, values in optional.items() if values is not None}
    columns = {name: sealed(values[order]) for name, values in columns.items()}
    users.store(key, columns)

    facts = [
        f"{len(time_s):,} tasks, of which the run has {in_run.sum():,}",
        node_range(users.noun, rows.ids.names, numbers),
        period(time_s, start_s),
        span(rows.bits / MEGA, "Mbit"),
    ]
    if rows.cycles is not None:
        facts.append(span(rows.cycles / rows.bits, "cycles per bit"))
    if rows.deadline_s is not None:
        facts.append(f"due {span(rows.deadline_s, 's')} after arrival")
    users.note(key, path, rows.table, facts)
    time_s, user, bits = columns["time_s"], columns["user"], columns["size_bit"]
    return TaskList(sealed(slot[order]), time_s, user, bits, columns.get("cycles"), columns.get("deadline_s"))
