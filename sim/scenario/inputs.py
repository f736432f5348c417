"""What the files of one scenario share, and what was understood of each."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from sim.arrays import Floats
from sim.scenario.readers.columns import Table
from sim.scenario.readers.origin import Origin
from sim.scenario.readers.points import LATITUDE


class Presence(NamedTuple):
    """A node appears or leaves."""

    time_s: float
    noun: str
    node: int
    present: bool


@dataclass
class Inputs:
    origin: Origin = field(default_factory=Origin)
    ids: dict[str, dict[str, int]] = field(default_factory=dict)
    """By kind of node, the node that each id stands for."""
    presence: list[Presence] = field(default_factory=list)
    facts: dict[str, str] = field(default_factory=dict)
    """For `check`, by the key that names the file."""
    warnings: list[str] = field(default_factory=list)

    def note(self, key: str, name: str, table: Table, facts: list[str]) -> None:
        """Say what the file of this name held."""
        if self.origin.place and table.uses(LATITUDE):
            facts = [*facts, "origin at latitude {:.7f}, longitude {:.7f}".format(*self.origin.place)]
        self.facts[key] = f"{name}: " + "; ".join([*facts, *table.summary()])
        self.warnings += [f"{name} {doubt}" for doubt in table.sheet.doubts]


def span(values: Floats, unit: str) -> str:
    low, high = (f"{value + 0.0:,.6g}" for value in (values.min(), values.max()))
    return f"{low} {unit}" if low == high else f"{low} to {high} {unit}"


def extent(points_m: Floats) -> str:
    return ", ".join(
        f"{axis} {span(values, 'm')}" for axis, values in zip("xyz", points_m.round(1).T, strict=True)
    )


def roll_call(noun: str, names: list[str], numbers: list[int]) -> str:
    """How many nodes a file has, and which ids the first and the last have."""
    ends = sorted({int(np.argmin(numbers)), int(np.argmax(numbers))}, key=numbers.__getitem__)
    named = [
        f"{numbers[at]}" + ("" if names[at] == str(numbers[at]) else f" ({names[at]:.40})") for at in ends
    ]
    return f"{noun} {named[0]}" if len(names) == 1 else f"{len(names):,} {noun}s, from {' to '.join(named)}"
