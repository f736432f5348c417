"""What the files of one scenario share, and what was understood of each."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from sim.arrays import Floats, Ints
from sim.scenario.readers.columns import LabelledSheet
from sim.scenario.readers.origin import Origin
from sim.scenario.readers.points import LATITUDE
from sim.scenario.readers.times import time_text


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

    def note(self, key: str, name: str, table: LabelledSheet, facts: list[str]) -> None:
        """Say what the file of this name held."""
        if self.origin.place and table.uses(LATITUDE):
            facts = [*facts, "origin at latitude {:.7f}, longitude {:.7f}".format(*self.origin.place)]
        self.facts[key] = f"{name}: " + "; ".join([*facts, *table.summary()])
        self.warnings += [f"{name} {warning}" for warning in table.sheet.warnings]


def span(values: Floats, unit: str) -> str:
    low, high = (f"{value + 0.0:,.6g}" for value in (values.min(), values.max()))
    return f"{low} {unit}" if low == high else f"{low} to {high} {unit}"


def period(time_s: Floats, start_s: float) -> str:
    """The span of times on the run's clock, and the file's own time at which that clock starts."""
    return span(time_s, "s") + (f" from {time_text(start_s)}" if start_s else "")


def extent(points_m: Floats) -> str:
    return ", ".join(
        f"{axis} {span(values, 'm')}" for axis, values in zip("xyz", points_m.round(1).T, strict=True)
    )


def node_range(noun: str, names: list[str], numbers: Ints) -> str:
    """How many nodes a file has, and which ids the first and the last have."""

    def named(at: np.intp) -> str:
        return names[at] if names[at] == str(numbers[at]) else f"{numbers[at]} ({names[at]:.40})"

    first, last = named(numbers.argmin()), named(numbers.argmax())
    return f"{noun} {first}" if len(names) == 1 else f"{len(names):,} {noun}s, from {first} to {last}"
