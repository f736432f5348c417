"""One result folder, checked against the format in `docs/results.md`."""

import json
import sys
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

import pandas as pd
from pydantic import AfterValidator, BaseModel, NonNegativeInt, PositiveFloat, PositiveInt, ValidationError

from sim.analysis.errors import AnalysisError
from sim.analysis.reading import format1
from sim.analysis.reading.definitions import Definition
from sim.analysis.reading.table import Tables

FORMAT = 2
_BY_SLOT = ("slots", "uavs", "pieces", "devices", "positions", "edges")  # those that figures read by slot

Model = TypeVar("Model", bound=BaseModel)


def printable(text: str) -> str:
    """Text on one line, without the control characters that a terminal would obey."""
    return "".join(character if character.isprintable() else " " for character in text)


Line = Annotated[str, AfterValidator(printable)]


class Summary(BaseModel):
    """What analysis needs of `summary.json`."""

    format: int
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
    models: dict[Line, Line] = {}
    timing: dict[str, float | None] = {}
    metrics: dict[str, float | None] = {}
    definitions: dict[str, Definition] = {}
    notes: list[Line] = []


@dataclass(frozen=True, eq=False, repr=False)
class Run:
    """A readable result. `varied` holds its values in a comparison.

    `status` is the summary's, except that a killed run is `interrupted`, and one whose lock cannot be
    tested is `running or killed`.
    """

    folder: Path
    summary: Summary
    status: str
    scenario: dict[str, Any]
    tables: Tables
    varied: Mapping[str, Any]

    def __repr__(self) -> str:
        return (
            f"<Run {self.summary.label} on {self.summary.scenario}, seed {self.summary.seed}, {self.status}>"
        )

    @property
    def complete(self) -> bool:
        return self.status == "complete"

    @property
    def recorded(self) -> range:
        return range(len(self.tables["slots"]))

    @property
    def measured(self) -> range:
        """The slots after the warm-up, which metrics cover."""
        return self.recorded[self.summary.warmup_slots :]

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
    # The lock comes first, or a run that ends between the two readings would seem to have been killed.
    liveness = _liveness(folder / "running.lock")
    summary = read_json(folder / "summary.json", Summary)
    if summary.format == 1:
        summary.definitions = format1.DEFINITIONS
    try:
        scenario = tomllib.loads((folder / "scenario.toml").read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise AnalysisError(f"{folder} is damaged: its scenario.toml is missing or not TOML.") from error
    tables = Tables(folder)
    _check_tables(folder, tables, summary)
    status = liveness if summary.status == "running" else summary.status
    return Run(folder, summary, status, scenario, tables, varied)


def _check_tables(folder: Path, tables: Tables, summary: Summary) -> None:
    for name in _BY_SLOT:
        if tables[name] and "slot" not in tables[name]:
            raise AnalysisError(f"{folder} is damaged: {name}/ has no column for the slot.")
    held = len(tables["slots"])
    if summary.status == "complete" and held != summary.slots:
        raise AnalysisError(f"{folder} is damaged: slots/ holds {held:,} of {summary.slots:,} slots.")
    # After a kill, the other tables may be a part behind.
    whole = {"slots": held}
    if summary.status == "complete":
        whole |= {"uavs": held, "positions": 1, "devices": held if "local_bits" in tables["slots"] else 0}
    for name, slots in whole.items():
        if not tables[name].spans(slots):
            raise AnalysisError(f"{folder} is damaged: {name}/ lacks some of its parts.")


def _liveness(lock: Path) -> str:
    """The status of a run that says it is running. The test writes nothing, so any reader can make it."""
    try:
        with lock.open("rb") as file:
            if file.read(1):  # left by a writer that could not lock
                return "running or killed"
            if sys.platform != "win32":  # where a locked file cannot even be read
                import fcntl

                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return "running"
    except FileNotFoundError:
        pass
    except OSError:
        return "running or killed"
    return "interrupted"
