"""Where the nodes are, which links are up, and what flows over them."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sim.analysis.reading.run import Run

_CANDIDATE_SLOTS = 100


def places(run: Run, slot: int) -> dict[str, NDArray[np.float64]]:
    """For each kind of node that the run has, nodes × (x, y) in metres."""
    return {kind: track[0, :, :2] for kind, track in tracks(run, range(slot, slot + 1)).items()}


def tracks(run: Run, slots: range) -> dict[str, NDArray[np.float64]]:
    """For each kind of node that the run has, slots × nodes × (x, y, z) in metres."""
    table, axes = run.tables["positions"], ["x_m", "y_m", "z_m"]
    counts = table.read(["kind", "node"], range(1))["kind"].value_counts()
    found = {str(kind): np.full((len(slots), count, 3), np.nan) for kind, count in counts.items() if count}
    for block in table.blocks(["slot", "kind", "node", *axes], range(slots[-1] + 1)):
        # A move shows in the first of `slots` that is not before it, unless a later move does.
        moves = block.assign(frame=np.ceil((block["slot"] - slots.start) / slots.step).clip(0).astype(int))
        for kind, track in found.items():
            own = moves[moves["kind"] == kind].drop_duplicates(["frame", "node"], keep="last")
            track[own["frame"], own["node"]] = own[axes]
    for track in found.values():
        for before, now in pairwise(track):
            np.copyto(now, before, where=np.isnan(now))
    return found


def edges(run: Run, slots: range) -> Iterator[pd.DataFrame]:
    """For each slot, a row per link that has been in range. The very same frame comes again until one changes."""
    return run.tables["edges"].states(["source", "target"], ["up"], slots)


def linked_pairs(links: pd.DataFrame) -> pd.DataFrame:
    """`source` and `target` of the links that are up, each pair once."""
    up = links[links["up"].astype(bool) & (links["source"] < links["target"])]
    return up[["source", "target"]].astype(int)


def is_fixed(run: Run) -> bool:
    """Whether the range graph and the positions stay as they are in slot 0."""
    return run.tables["positions"].last_slot <= 0 and run.tables["edges"].last_slot <= 0


def example_slot(run: Run) -> int:
    """An early slot worth drawing: after the warm-up if there is one, and with the most bits."""
    slots = (run.measured or run.recorded)[:_CANDIDATE_SLOTS]
    bits = run.column("task_bits" if "task_bits" in run.tables["slots"] else "uploaded_bits", slots)
    return slots[int(bits.fillna(0).argmax())]
