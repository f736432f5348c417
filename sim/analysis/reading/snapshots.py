"""Where the nodes are, which links are up, and what flows over them."""

from collections.abc import Iterator

import pandas as pd

from sim.analysis.reading.run import Run

_CANDIDATE_SLOTS = 100


def positions(run: Run, slots: range) -> Iterator[pd.DataFrame]:
    """For each slot, a row per node. The very same frame comes again while nothing moves."""
    return run.tables["positions"].states(["kind", "node"], ["x_m", "y_m"], slots)


def places(nodes: pd.DataFrame, kind: str) -> pd.DataFrame:
    """`x_m` and `y_m` of the nodes of one kind, in the order of their numbers."""
    return nodes[nodes["kind"] == kind].set_index("node")[["x_m", "y_m"]].sort_index().astype(float)


def edges(run: Run, slots: range) -> Iterator[pd.DataFrame]:
    """The same for every directed link that has been in the range graph."""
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
