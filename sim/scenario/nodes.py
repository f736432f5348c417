"""Turns single keys of a validated file into arrays, with the checks that need more than the key itself."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, get_args
from zlib import crc32

import numpy as np

from sim.arrays import Floats, Ints, sealed
from sim.errors import InputError
from sim.physics.model import Model
from sim.scenario.file_keys import as_file
from sim.scenario.inputs import Inputs, extent, span
from sim.scenario.own_models import checked
from sim.scenario.readers.columns import LabelledSheet
from sim.scenario.readers.ids import number_nodes
from sim.scenario.readers.trace import read_trace
from sim.scenario.readers.units import BITS
from sim.scenario.values import MEGA, File, Keys, Trace, Within, expand


def stream(seed: int, name: str, episode: int = 0) -> np.random.Generator:
    """The random stream of one purpose. Episode 0 is the run that is judged, and training uses the others."""
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(crc32(name.encode()), episode)))


def check_range(key: str, values: Floats, within: Within) -> None:
    outside = (values < within.low) | (values > within.high)
    if outside.any():
        raise InputError(
            f"{key} gives {values[outside][0]:g}, but should be from {within.low:g} to {within.high:g}."
        )


@dataclass(frozen=True)
class Nodes:
    """One kind of node, with what its keys need to know of the scenario."""

    noun: str
    count: int
    seed: int
    slots: int
    slot_s: float
    area_m: list[list[float]] | None
    folder: Path
    own_models: Mapping[str, Model] = field(default_factory=dict)
    model_keys: list[str] = field(default_factory=list)
    """The keys so far for which a model could be given."""
    traces: dict[str, Floats] = field(default_factory=dict)
    """The table of every file read so far, by its key."""
    inputs: Inputs = field(default_factory=Inputs)
    arrays: dict[str, Floats] = field(default_factory=dict)
    """Every value spelled out so far, by its key and in its unit."""

    @property
    def table(self) -> str:
        return f"{self.noun.lower()}s"

    def check_length(self, key: str, length: int) -> None:
        if length != self.count:
            raise InputError(
                f"{key} has {length} values, but {self.table}.count is {self.count}. Give one per {self.noun}"
                + ("." if key.endswith(("positions_m", "waypoints_m")) else ", or a single number.")
            )

    def check_index(self, key: str, index: int) -> int:
        if index >= self.count:
            raise InputError(f"{key} names {self.noun} {index}, but they are numbered 0 to {self.count - 1}.")
        return index

    def values(self, keys: Keys, key: str, unit: float = 1.0) -> Floats:
        """The per-node value whose last part of `key` is in `keys`, times `unit`."""
        name = key.rpartition(".")[2]
        value, declared = getattr(keys, name), type(keys).model_fields[name]
        marks = declared.metadata or get_args(get_args(declared.annotation)[0])  # inside `… | None`
        within = next(mark for mark in marks if isinstance(mark, Within))
        check_range(key, np.array(getattr(value, "uniform", [])), within)
        values = expand(value, self.count, stream(self.seed, key))
        self.check_length(key, len(values))
        check_range(key, values, within)
        self.arrays[key] = sealed(values)
        return sealed(values * unit)

    def model(self, key: str, kind: type, built_in: Model | None) -> Any:
        """The user's own model of this kind for `key`, or else the one that the file describes."""
        self.model_keys.append(key)
        return checked(key, kind, self.own_models[key]) if key in self.own_models else built_in

    def place(self, points_m: Floats | list[list[float]]) -> Floats:
        """(count, 3) These points, noted as the nodes' positions."""
        key = f"{self.table}.positions_m"
        self.check_length(key, len(points_m))
        self.arrays[key] = sealed(np.array(points_m, float))
        return self.arrays[key]

    def scatter(self, altitude_m: Floats) -> Floats:
        """(count, 3) Points drawn evenly over the scenario's area. Adding nodes leaves the others in place."""
        key = f"{self.table}.positions"
        if self.area_m is None:
            raise InputError(
                f'{key} is "random", but there is no area to draw from. '
                "Add area_m = [[x low, x high], [y low, y high]] above the first table."
            )
        low, high = np.transpose(self.area_m)
        return np.column_stack([stream(self.seed, key).uniform(low, high, (self.count, 2)), altitude_m])

    def numbered(self, ids: list[str]) -> Ints:
        """The node that each of a file's ids stands for."""
        return number_nodes(ids, self.count, self.noun, self.inputs.ids.setdefault(self.noun, {}))

    def note(
        self, key: str, path: Path, table: LabelledSheet, facts: list[str], points_m: Floats | None = None
    ) -> None:
        """Say what a file held, and warn of what is doubtful in it."""
        if points_m is not None and self.area_m and self.noun != "station":
            low, high = np.transpose(self.area_m)
            if ((points_m[:, :2] < low) | (points_m[:, :2] > high)).any():
                table.sheet.warnings.append(
                    f"leaves area_m, as it has {extent(points_m)}. Change area_m or origin_deg."
                )
        self.inputs.note(key, path.name, table, facts)

    def store(self, key: str, columns: Mapping[str, Any]) -> None:
        """Keep what a file came to, under our own names for its columns, so that a result needs no other file."""
        fields = np.dtype([(name, float) for name in columns])
        self.traces[key] = sealed(np.rec.fromarrays(list(columns.values()), fields))

    def trace(self, key: str, trace: Trace) -> Floats:
        """(slots, count) The trace that is the value of `key`, in that key's unit."""
        if trace.unit and not key.endswith("_mbit"):
            raise InputError(f"{key}.unit is for a trace of sizes. Remove it.")
        if not isinstance(trace.trace, list):
            file = as_file(trace.trace, File)
            name = Path(file.file).name
            rows = read_trace(self.folder / file.file, file, trace, self.slots, self.count, self.noun)
        elif len(trace.trace) >= self.slots and all(len(row) == self.count for row in trace.trace):
            name, rows = "listed", np.array(trace.trace[: self.slots])
        else:
            widths = " or ".join(map(str, {len(row) for row in trace.trace} or {0}))
            raise InputError(
                f"{key} needs a row for each of {self.slots} slots and a column for each of {self.count} "
                f"{self.noun}s, but has {len(trace.trace)} rows of {widths:.40}."
            )
        if trace.unit:
            rows = rows * (next(unit.factor for unit in BITS if unit.name == trace.unit) / MEGA)
        values = span(rows, "Mbit" if key.endswith("_mbit") else "as power ratios")
        self.inputs.facts[key] = f"{name}: {self.slots:,} slots of {self.count:,} {self.noun}s; {values}"
        self.arrays[key] = self.traces[f"{key}.trace"] = sealed(rows)
        return self.arrays[key]
