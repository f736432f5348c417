"""SUMO's floating car data. A vehicle or person is there in the time steps that list it, and in no others."""

from collections.abc import Iterator
from typing import Any

from sim.errors import InputError
from sim.scenario.readers.sheet import Sheet


def read_fcd(steps: Iterator[Any]) -> Sheet:
    sheet = Sheet.of_rows(["time", "id", "x", "y", "z", "present"], _rows(steps), heights_above="sea")
    if not len(sheet.cells):
        raise InputError("has no <vehicle> or <person> in any <timestep>.")
    return sheet


def _rows(steps: Iterator[Any]) -> Iterator[tuple[int, list[str]]]:
    before: dict[str, list[str]] = {}
    for step in steps:
        time, now = step.get("time", ""), {}
        for mover in step.iterchildren("{*}vehicle", "{*}person"):
            # SUMO lets a person and a vehicle have one id.
            name = mover.get("id", "") + (" (person)" if mover.tag.endswith("person") else "")
            now[name] = [mover.get("x", ""), mover.get("y", ""), mover.get("z", "")]
            yield mover.sourceline, [time, name, *now[name], "1"]
        for name, place in before.items():
            if name not in now:
                yield step.sourceline, [time, name, *place, "0"]
        before = now
