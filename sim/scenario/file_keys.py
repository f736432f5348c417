"""How a scenario names a file: by its path alone, or by a table that also says how to read it."""

from datetime import UTC, datetime
from typing import Annotated, Any, TypeVar

from pydantic import BeforeValidator, Discriminator, Field, Tag

from sim.scenario.values import File, Metres, file_form


def _epoch_s(value: Any) -> Any:
    """Like the dates in files, one without a zone is taken as UTC."""
    return value.replace(tzinfo=value.tzinfo or UTC).timestamp() if isinstance(value, datetime) else value


StartTime = Annotated[float, Field(ge=-1e12, le=1e12), BeforeValidator(_epoch_s)]


class PositionsFile(File):
    ground_m: Metres | None = None
    """The altitude that the file gives to the ground."""


class TimedFile(File):
    time_format: str | None = None
    """For dates that are not written year first, in the codes of `strptime`."""


class TrackFile(PositionsFile, TimedFile):
    pass


class TaskFile(TimedFile):
    start_s: StartTime | None = None
    """The list's time at which the run starts."""


def is_random(value: Any) -> bool:
    return isinstance(value, str) and value.strip().lower() == "random"


Kind = TypeVar("Kind", bound=File)
PathOr = Annotated[
    Annotated[str, Tag("<path>")] | Annotated[Kind, Tag("<file>")],
    Discriminator(file_form),
]
Placement = Annotated[
    PathOr[PositionsFile], BeforeValidator(lambda value: "random" if is_random(value) else value)
]
"""The word `random`, or a file."""
Tracks = Annotated[
    Annotated[str, Tag("<path>")]
    | Annotated[TrackFile, Tag("<file>")]
    | Annotated[list[PathOr[TrackFile]], Field(min_length=1), Tag("<list>")],
    Discriminator(file_form),
]
"""A file for all nodes, or one for each."""


def as_file(value: str | Kind, kind: type[Kind]) -> Kind:
    return kind(file=value) if isinstance(value, str) else value
