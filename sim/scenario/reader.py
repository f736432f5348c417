"""Turns single keys of a validated file into arrays, with the checks that need more than the key itself."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import get_args

import numpy as np

from sim.arrays import Floats, sealed
from sim.errors import InputError
from sim.scenario.model import stream
from sim.scenario.traces import read_trace, read_track
from sim.scenario.values import Table, Trace, Within, expand


def check_range(key: str, values: Floats, within: Within) -> None:
    outside = (values < within.low) | (values > within.high)
    if outside.any():
        raise InputError(
            f"{key} gives {values[outside][0]:g}, but should be from {within.low:g} to {within.high:g}."
        )


@dataclass(frozen=True)
class Nodes:
    """The keys that describe one kind of node: `uavs` or `devices`."""

    kind: str
    count: int
    seed: int
    slots: int
    folder: Path
    traces: dict[str, Floats] = field(default_factory=dict)
    """Every table read so far."""

    def check_length(self, key: str, length: int) -> None:
        if length != self.count:
            raise InputError(
                f"{key} has {length} values, but {self.kind}.count is {self.count}. Give one per {self.noun}"
                + ("." if key.endswith(("positions_m", "waypoints_m")) else ", or a single number.")
            )

    def check_index(self, key: str, index: int) -> int:
        if index >= self.count:
            raise InputError(f"{key} names {self.noun} {index}, but they are numbered 0 to {self.count - 1}.")
        return index

    @property
    def noun(self) -> str:
        return "UAV" if self.kind == "uavs" else "device"

    def values(self, table: Table, key: str, unit: float = 1.0) -> Floats:
        """The per-node value whose last part of `key` is in `table`, times `unit`."""
        name = key.rpartition(".")[2]
        value, declared = getattr(table, name), type(table).model_fields[name]
        marks = declared.metadata or get_args(get_args(declared.annotation)[0])  # inside `… | None`
        within = next(mark for mark in marks if isinstance(mark, Within))
        check_range(key, np.array(getattr(value, "uniform", [])), within)
        values = expand(value, self.count, stream(self.seed, key))
        self.check_length(key, len(values))
        check_range(key, values, within)
        return sealed(values * unit)

    def points(self, key: str, points: list[list[float]]) -> Floats:
        self.check_length(key, len(points))
        return sealed(np.array(points, float))

    def trace(self, key: str, trace: Trace) -> Floats:
        if isinstance(trace.trace, str):
            rows = read_trace(self.folder / trace.trace, trace, self.slots, self.count, self.noun)
        elif len(trace.trace) >= self.slots and all(len(row) == self.count for row in trace.trace):
            rows = np.array(trace.trace[: self.slots])
        else:
            raise InputError(
                f"{key.removesuffix('.trace')} needs a row for each of {self.slots} slots and a column for each "
                f"of {self.count} {self.noun}s, but has {len(trace.trace)} rows "
                f"of {' or '.join(map(str, {len(row) for row in trace.trace} or {0})):.40}."
            )
        self.traces[key] = sealed(rows)
        return self.traces[key]

    def track(self, key: str, file: str, start_m: Floats) -> Floats:
        self.traces[key] = sealed(read_track(self.folder / file, start_m, self.noun))
        return self.traces[key]
