"""One result folder, checked against the format in `docs/results.md`."""

import json
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

import pandas as pd
from filelock import FileLock, Timeout
from pydantic import AfterValidator, BaseModel, NonNegativeInt, PositiveFloat, PositiveInt, ValidationError

from sim.analysis.errors import AnalysisError
from sim.analysis.reading.table import Table

FORMAT = 1
TABLES = ("slots", "uavs", "pieces", "devices", "positions", "edges", "events", "learning")

Model = TypeVar("Model", bound=BaseModel)


def printable(text: str) -> str:
    """Text on one line, without the control characters that a terminal would obey."""
    return "".join(character if character.isprintable() else " " for character in text)


Line = Annotated[str, AfterValidator(printable)]


class Record(BaseModel):
    """What analysis needs of `summary.json`."""

    status: Literal["running", "complete", "interrupted", "failed"]
    error: Line | None = None
    scenario: Line
    label: Line
    controllers: dict[str, str]
    seed: int
    slots: PositiveInt
    slot_s: PositiveFloat
    warmup_slots: NonNegativeInt
    queueing: Line | None = None
    latency_limit_s: float | None = None
    hashes: dict[str, str | None] = {}
    metrics: dict[str, float | None] = {}


@dataclass(frozen=True, eq=False, repr=False)
class Run:
    """A readable result. `status` is the true one, and `varied` holds its values in a comparison."""

    folder: Path
    record: Record
    status: str
    scenario: dict[str, Any]
    tables: Mapping[str, Table]
    varied: Mapping[str, Any]

    def __repr__(self) -> str:
        return f"<Run {self.record.label} on {self.record.scenario}, seed {self.record.seed}, {self.status}>"

    @property
    def complete(self) -> bool:
        return self.status == "complete"

    @property
    def recorded(self) -> range:
        return range(len(self.tables["slots"]))

    @property
    def measured(self) -> range:
        """The slots after the warm-up, which metrics cover."""
        return self.recorded[self.record.warmup_slots :]

    def column(self, name: str, slots: range | None = None) -> "pd.Series[float]":
        """A column of `slots` as floats indexed by slot: the measured slots, unless others are given."""
        slot, values = self.tables["slots"].floats(["slot", name], self.measured if slots is None else slots)
        return pd.Series(values, index=slot.astype(int))


def read_json(path: Path, model: type[Model]) -> Model:
    """A JSON file of a known format. The format comes first, since a newer one may have other keys."""
    try:
        content = json.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise AnalysisError(f"{path} cannot be read: {error.strerror}.") from error
    except ValueError as error:
        raise AnalysisError(f"{path} is damaged: it is not JSON.") from error
    version = content.get("format") if isinstance(content, dict) else None
    if not isinstance(version, int):
        raise AnalysisError(f"{path} is damaged, or not from uav-mec-sim: it states no format.")
    if version > FORMAT:
        raise AnalysisError(
            f"{path} has format {version}, newer than {FORMAT}. Upgrade uav-mec-sim to read it."
        )
    try:
        return model.model_validate(content)
    except ValidationError as error:
        first = error.errors()[0]
        raise AnalysisError(
            f"{path} is damaged: {'.'.join(map(str, first['loc']))}: {first['msg']}."
        ) from error


def read_run(folder: Path, varied: Mapping[str, Any]) -> Run:
    """Open a result folder, or say what is wrong with it."""
    record = read_json(folder / "summary.json", Record)
    try:
        scenario = tomllib.loads((folder / "scenario.toml").read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise AnalysisError(f"{folder} is damaged: its scenario.toml is missing or not TOML.") from error
    tables = {name: Table(folder / name) for name in TABLES}
    _check_tables(folder, tables, record)
    killed = record.status == "running" and not _is_locked(folder / "running.lock")
    return Run(folder, record, "interrupted" if killed else record.status, scenario, tables, varied)


def _check_tables(folder: Path, tables: Mapping[str, Table], record: Record) -> None:
    for name, table in tables.items():
        if table and name not in ("events", "learning") and "slot" not in table:
            raise AnalysisError(f"{folder} is damaged: {name}/ has no column for the slot.")
    held = len(tables["slots"])
    if record.status == "complete" and held != record.slots:
        raise AnalysisError(f"{folder} is damaged: slots/ holds {held:,} of {record.slots:,} slots.")
    # After a kill, the other tables may be a part behind.
    whole = {"slots": held}
    if record.status == "complete":
        whole |= {"uavs": held, "positions": 1, "devices": held if "cell" in record.controllers else 0}
    for name, slots in whole.items():
        if not tables[name].spans(slots):
            raise AnalysisError(f"{folder} is damaged: {name}/ lacks some of its parts.")


def _is_locked(path: Path) -> bool:
    if not path.exists():
        return False
    try:
        with FileLock(path, timeout=0):
            return False
    except Timeout:
        return True
    except OSError:  # a read-only folder, to which no run can be writing
        return False
