"""From the folders that a user names to runs, with a note on everything that is missing."""

from collections.abc import Iterator
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, Protocol

from pydantic import BaseModel

from sim.analysis.errors import AnalysisError
from sim.analysis.reading.grouping import group_runs
from sim.analysis.reading.groups import Runs
from sim.analysis.reading.notes import first_few, remarks
from sim.analysis.reading.run import Line, Run, printable, read_json, read_run

_OUTPUTS = ("figures", "export")  # the endings of folders that analysis itself leaves among results


class _Planned(BaseModel):
    run: str
    controller: Line
    seed: int
    values: dict[Line, Any] = {}


class _Comparison(BaseModel):
    runs: list[_Planned]


class _Stored(Protocol):
    @property
    def folder(self) -> Path: ...


def load(*results: str | PathLike[str] | _Stored) -> Runs:
    """Read result folders, comparison folders, folders of either, and what `run` and `compare` return.

    A damaged result that is named itself raises `AnalysisError`. One found among others is left out, and
    named in `Runs.notes`.
    """
    folders = [Path(one if isinstance(one, str | PathLike) else one.folder) for one in results]
    found = [item for folder in folders for item in _search(folder)]
    notes = [printable(item) for item in found if isinstance(item, str)]
    runs = group_runs([item for item in found if isinstance(item, Run)], notes)
    if not runs.groups:
        places = ", ".join(map(str, folders)) or "an empty list of folders"
        advice = "Give a result folder, a comparison folder or a folder of either."
        raise AnalysisError("\n".join([f"No results to analyse in {places}. {advice}", *runs.notes[:10]]))
    return replace(runs, notes=(*runs.notes, *map(printable, remarks(runs))))


def _search(folder: Path) -> Iterator[Run | str]:
    """Runs, and notes in place of those that cannot be had."""
    if not folder.is_dir():
        raise AnalysisError(f"{folder} {'is not a folder' if folder.exists() else 'does not exist'}.")
    if _holds_results(folder):
        yield from _open(folder)
        return
    for child in sorted(path for path in folder.iterdir() if path.is_dir()):
        try:
            if _holds_results(child):
                yield from _open(child)
            elif not child.name.endswith(_OUTPUTS) and not child.name.startswith("."):
                yield f"{child} is neither a result nor a comparison. It is left out."
        except (AnalysisError, OSError) as error:
            yield f"{error} It is left out."


def _holds_results(folder: Path) -> bool:
    return any((folder / name).exists() for name in ("comparison.json", "summary.json", "slots"))


def _open(folder: Path) -> Iterator[Run | str]:
    if not (folder / "comparison.json").exists():
        yield read_run(folder, {})
        return
    plan = read_json(folder / "comparison.json", _Comparison).runs
    missing = []
    for planned in plan:
        place = folder / "runs" / planned.run
        if not place.exists():
            missing.append(planned.run)
            continue
        try:
            yield read_run(place, planned.values)
        except AnalysisError as error:
            yield f"{error} It is left out."
    if missing:
        yield f"{folder} is missing {len(missing)} of its {len(plan)} planned runs: {first_few(missing, most=10)}."
