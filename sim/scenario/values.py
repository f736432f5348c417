"""The forms that a value takes in a scenario file."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Discriminator, Field, Tag

from sim.arrays import Floats


class Keys(BaseModel):
    """A TOML table with a fixed set of keys."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        strict=True,
        allow_inf_nan=False,
        use_attribute_docstrings=True,
        defer_build=True,
    )


@dataclass(frozen=True)
class TableSet:
    """The tables of a scenario file that belong together, as those of a tier do."""

    tables: tuple[str, ...]
    """A scenario has the set if it has the first of these."""
    alternatives: tuple[tuple[str, ...], ...]
    """Keys that exclude each other."""
    fill_defaults: Callable[[dict[str, Any]], None]
    """Adds the defaults that depend on other keys to the whole file's data."""


@dataclass(frozen=True)
class Within:
    """The range of a per-node value. Ranges are wide: they keep the physics finite, and catch a wrong unit."""

    low: float
    high: float


def _ascending(pair: list[float]) -> list[float]:
    if pair[0] > pair[1]:
        raise ValueError(f"is reversed. Write [low, high]: [{pair[1]:g}, {pair[0]:g}]")
    return pair


Whole = Annotated[int, BeforeValidator(lambda v: int(v) if isinstance(v, float) and v.is_integer() else v)]
AnyCase = BeforeValidator(lambda v: v.strip().lower() if isinstance(v, str) else v)
Metres = Annotated[float, Field(ge=-1e8, le=1e8)]
Point = Annotated[list[Metres], Field(min_length=3, max_length=3)]
Interval = Annotated[list[float], Field(min_length=2, max_length=2), AfterValidator(_ascending)]
Span = Annotated[list[Metres], Field(min_length=2, max_length=2), AfterValidator(_ascending)]
Area = Annotated[list[Span], Field(min_length=2, max_length=2)]
Seconds = Annotated[float, Field(gt=0, le=1e12)]
Length = Annotated[float, Field(ge=0, le=1e8)]
Positive = Annotated[float, Field(ge=1e-6, le=1e6)]
Power = Annotated[float, Field(ge=0, le=1e6)]

MEGA, GIGA = 1e6, 1e9
PHYSICAL = Within(1e-6, 1e6)
CAPACITANCE = Within(1e-40, 1e-10)
WEIGHT = Within(0, 1e15)


class Cycle(Keys):
    cycle: Annotated[list[float], Field(min_length=1)]


class Ramp(Keys):
    start: float
    step: float


class Uniform(Keys):
    uniform: Interval


class File(Keys):
    file: str
    columns: dict[str, Any] = Field(default_factory=dict)
    """Under our name for a column, the file's name for it or its number, counting from 1."""
    variable: str | None = None
    """The table's name in a `.mat` file, or the sheet's in a workbook."""


def file_form(value: Any) -> str:
    return "<file>" if isinstance(value, dict | File) else "<list>" if isinstance(value, list) else "<path>"


SizeUnit = Literal["bit", "kbit", "mbit", "gbit", "byte", "kbyte", "mbyte", "gbyte"]


class Trace(Keys):
    trace: Annotated[
        Annotated[str, Tag("<path>")]
        | Annotated[File, Tag("<file>")]
        | Annotated[list[list[float]], Tag("<list>")],
        Discriminator(file_form),
    ]
    """A file, or a list of rows: a row per slot and a column per node."""
    unit: Annotated[SizeUnit, AnyCase] | None = None
    """Of a trace of sizes: `bit`, `kbit`, `mbit`, `gbit`, `byte`, `kbyte`, `mbyte` or `gbyte`. Default: `mbit`."""
    variable: str | None = None
    """The table's name in a `.mat` file, or the sheet's in a workbook. Default: the first sheet."""
    header: bool | None = None
    """Whether the first row of numbers is a header. `false` also lets a first column that rises be a node's."""


def _rows_as_trace(value: Any) -> Any:
    """An array stands for the trace that has its rows. As in a file, a flat one is a single column."""
    if isinstance(value, list):
        return {"trace": [row if isinstance(row, list) else [row] for row in value]}
    return {"trace": value} if isinstance(value, dict) and "file" in value else value


OrRows = BeforeValidator(_rows_as_trace)


def _form(value: Any) -> str:
    """The tag of a value's form. Its angle brackets keep it apart from keys in an error's location."""
    if isinstance(value, Keys):
        value = dict(value)
    if isinstance(value, dict):
        return next((f"<{key}>" for key in ("cycle", "start", "uniform", "trace") if key in value), "<other>")
    return "<list>" if isinstance(value, list) else "<number>"


def _one_of(forms: str) -> Discriminator:
    return Discriminator(_form, custom_error_type="form", custom_error_message=f"Input should be {forms}")


PerNode = Annotated[
    Annotated[float, Tag("<number>")]
    | Annotated[list[float], Tag("<list>")]
    | Annotated[Cycle, Tag("<cycle>")]
    | Annotated[Ramp, Tag("<start>")]
    | Annotated[Uniform, Tag("<uniform>")],
    _one_of("a number, a list, { cycle = [...] }, { start = a, step = b } or { uniform = [low, high] }"),
]
PerSlot = Annotated[
    Annotated[float, Tag("<number>")]
    | Annotated[Uniform, Tag("<uniform>")]
    | Annotated[Trace, Tag("<trace>")],
    _one_of('a number, { uniform = [low, high] } or { trace = "file" }'),
    OrRows,
]


def expand(value: PerNode, count: int, rng: np.random.Generator) -> Floats:
    """One number per node. A list is taken as it is, whatever its length."""
    match value:
        case Cycle():
            return np.resize(np.array(value.cycle, float), count)
        case Ramp():
            with np.errstate(over="ignore"):  # the range is checked next
                return value.start + value.step * np.arange(count, dtype=float)
        case Uniform(uniform=[low, high]):
            return rng.uniform(low, high, count)
        case list():
            return np.array(value, float)
        case _:
            return np.full(count, value, float)
