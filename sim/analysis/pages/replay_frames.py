"""What the replay knows of each slot that it shows, in a form that JSON can hold."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from sim.analysis.reading import snapshots
from sim.analysis.reading.events import lost_work
from sim.analysis.reading.run import Run

_DIGITS = 4
_COLUMNS = {
    "uavs": [
        "alive", "task_bits", "load_bits", "backlog_bits", "battery_j", "compute_j", "link_j", "wpt_share", "wpt_j",
        "flight_j", "served_j", "vx_m_per_s", "vy_m_per_s", "vz_m_per_s",
    ],
    "pieces": ["source", "target", "bits"],
    "devices": ["uav", "offloaded", "bits", "airtime_share", "harvested_j", "gain"],
    "tasks": ["user", "access", "server", "offloaded", "bits", "latency_s", "deadline_s", "late", "cost_s", "outcome"],
}  # fmt: skip


def values_per_slot(run: Run) -> float:
    """About how many numbers a frame holds."""
    widths = {"slots": 8, "positions": 3} | {table: len(columns) for table, columns in _COLUMNS.items()}
    return sum(len(run.tables[table]) * width for table, width in widths.items()) / len(run.recorded)


def frames(run: Run, slots: range) -> list[dict[str, Any]]:
    """A frame for each of `slots`. Its `places` and `links` are `None` if they are those of the frame before."""
    columns = _COLUMNS | {"slots": list(run.summary.definitions)}
    parts: dict[str, Iterable[Any]] = {table: _rows(run, table, columns[table], slots) for table in columns}
    every = range(slots.start, slots.stop)
    parts |= {
        "places": _places(run, slots),
        "links": _links(run, slots),
        "lost": _losses(run, slots),
        "violations": _counts(run.column("violated", every), slots.step),
        "late": _counts(run.column("late_share", every) * run.column("tasks", every), slots.step),
    }
    return [dict(zip(parts, frame, strict=True)) for frame in zip(*parts.values(), strict=True)]


def _rows(run: Run, table: str, wanted: Sequence[str], slots: range) -> Iterator[Any]:
    """For each slot, the table's columns as lists. Rows of nodes are in the order of their numbers."""
    present = [name for name in wanted if name in run.tables[table]]
    rows = run.tables[table].read(["slot", *present], slots)
    columns = {name: rows[name].tolist() if name == "outcome" else _rounded(rows[name]) for name in present}
    for first, stop in pairwise(np.searchsorted(rows["slot"], [*slots, slots.stop])):
        yield {name: values[first:stop] for name, values in columns.items()}


def _rounded(column: "pd.Series[Any]") -> list[Any]:
    """To four digits, or to whole numbers where those have more. What is not finite becomes `None`."""
    values = column.to_numpy(float, na_value=np.nan)
    finite = np.isfinite(values)
    values = np.where(finite, values, 0)
    with np.errstate(divide="ignore"):
        shift = 10 ** np.clip(_DIGITS - 1 - np.floor(np.log10(np.abs(values))), 0, 22)
    rounded = (np.rint(values * shift) / shift).tolist()
    short = [int(value) if value.is_integer() else value for value in rounded]
    return [value if is_finite else None for value, is_finite in zip(short, finite.tolist(), strict=True)]


def _places(run: Run, slots: range) -> Iterator[Any]:
    tracks = {kind: track.round(2) for kind, track in snapshots.tracks(run, slots).items()}
    for frame in range(len(slots)):
        yield {
            kind: None if frame and np.array_equal(track[frame], track[frame - 1]) else track[frame].tolist()
            for kind, track in tracks.items()
        }


def _links(run: Run, slots: range) -> Iterator[Any]:
    before = None
    for links in snapshots.edges(run, slots):
        yield None if links is before else snapshots.linked_pairs(links).values.tolist()
        before = links


def _losses(run: Run, slots: range) -> list[Counter[str]]:
    """The bits lost, by cause, in each slot and in those that are skipped after it."""
    lost: list[Counter[str]] = [Counter() for _ in slots]
    for block in lost_work(run, range(slots.start, slots.stop)):
        for slot, cause, bits in block[["slot", "outcome", "bits"]].values.tolist():
            lost[(slot - slots.start) // slots.step][cause] += bits
    return lost


def _counts(per_slot: "pd.Series[float]", step: int) -> list[int]:
    """Summed over the same slots as the losses."""
    counts = per_slot.fillna(0).to_numpy()
    return [round(counts[first : first + step].sum()) for first in range(0, len(counts), step)]
