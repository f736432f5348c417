"""The replay: a page that animates a run slot by slot."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import pairwise
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sim.analysis.errors import AnalysisError
from sim.analysis.pages.files import refuse_unsigned, write_page
from sim.analysis.reading import snapshots
from sim.analysis.reading.groups import Group, Runs
from sim.analysis.reading.run import Run
from sim.analysis.reading.table import thinned

_MOST_RUNS = 12
_MOST_FRAMES = 1000
_LEAST_FRAMES = 20
_MOST_ROWS = 1_500_000  # of all runs' tables together, which keeps the page to some tens of megabytes

# The columns that a frame holds, and the decimals kept of each.
_COLUMNS = {
    "slots": {"energy_total_j": 2, "latency_s": 4, "violated": 0, "lost_bits": 0, "rate_bps": 0},
    "uavs": {"load_bits": 0, "backlog_bits": 0, "battery_j": 1, "alive": 0},
    "pieces": {"source": 0, "target": 0, "bits": 0},
    "devices": {"uav": 0, "offloaded": 2},
}


def replay(runs: Runs, out: str | PathLike[str], *, start: int = 0, stop: int | None = None) -> Path:
    """Write the page `out`, which plays each controller's lowest seed from slot `start` to before `stop`."""
    page = Path(out)
    if start < 0 or (stop is not None and stop <= start):
        raise AnalysisError(f"The slots from {start} to before {stop} are none. Give 0 <= start < stop.")
    groups = [
        group for group in runs.groups if group.first.recorded[start:stop] and group.first.tables["positions"]
    ]
    if not groups:
        longest = max(len(group.first.recorded) for group in runs.groups)
        raise AnalysisError(f"No run has positions for slot {start:,}. The longest has {longest:,} slots.")
    refuse_unsigned(page)
    notes = list(runs.notes)
    if len(groups) > _MOST_RUNS:
        notes.append(
            f"The first {_MOST_RUNS} of {len(groups)} runs are here. Name a run's folder to replay another."
        )
    groups = groups[:_MOST_RUNS]
    rows_per_frame = sum(_rows_per_slot(group.first) for group in groups)
    frames = int(np.clip(_MOST_ROWS / rows_per_frame, _LEAST_FRAMES, _MOST_FRAMES))
    films = [_film(group, thinned(group.first.recorded[start:stop], frames)) for group in groups]
    scenarios = ", ".join(dict.fromkeys(group.first.summary.scenario for group in groups))
    write_page(page, "replay.html", title=f"Replay of {scenarios}", films=films, notes=notes)
    return page


def _rows_per_slot(run: Run) -> float:
    return sum(len(table) for table in run.tables.values()) / len(run.recorded)


def _film(group: Group, slots: range) -> dict[str, Any]:
    """Under each table's name, a list with an item per frame."""
    run = group.first
    return {
        "name": f"{group.name} on {group.world}, seed {run.summary.seed}",
        "slot_s": run.summary.slot_s,
        "limit_s": run.summary.latency_limit_s,
        "start": slots.start,
        "step": slots.step,
        "places": list(_changes(snapshots.positions(run, slots), _places)),
        "links": list(
            _changes(snapshots.edges(run, slots), lambda up: snapshots.linked_pairs(up).values.tolist())
        ),
        **{name: _frames(run, name, columns, slots) for name, columns in _COLUMNS.items()},
    }


def _changes(states: Iterable[pd.DataFrame], encode: Callable[[pd.DataFrame], object]) -> Iterator[object]:
    """`None` stands for the same as in the frame before."""
    before = None
    for state in states:
        yield None if state is before else encode(state)
        before = state


def _places(nodes: pd.DataFrame) -> dict[str, object]:
    return {kind: snapshots.places(nodes, kind).round(2).values.tolist() for kind in ("uav", "device")}


def _frames(run: Run, table: str, decimals: Mapping[str, int], slots: range) -> list[dict[str, list[object]]]:
    """For each slot, the table's columns as lists. Its rows are in the order of the nodes."""
    present = [name for name in decimals if name in run.tables[table]]
    rows = run.tables[table].read(["slot", *present], slots)
    ends = np.searchsorted(rows["slot"], [*slots, slots.stop])
    columns = {name: _numbers(rows[name], decimals[name]) for name in present}
    return [{name: values[first:stop] for name, values in columns.items()} for first, stop in pairwise(ends)]


def _numbers(column: "pd.Series[Any]", decimals: int) -> list[object]:
    """As JSON can hold them: `None` for what is not finite, and no decimals that are not needed."""
    numbers: list[object] = json.loads(
        column.astype(float).to_json(orient="records", double_precision=decimals)
    )
    return numbers
