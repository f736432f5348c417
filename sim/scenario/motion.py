"""How nodes move: along timed paths, which a track may give, or on a random walk."""

from typing import Annotated

import numpy as np
from pydantic import Field

from sim.arrays import Floats, sealed
from sim.errors import InputError
from sim.physics.mobility import Paths
from sim.scenario.nodes import Nodes
from sim.scenario.readers.track import read_track
from sim.scenario.values import (
    Keys,
)


class TrackKeys(Keys):
    track: str | None = None
    """A file of timed points."""
    start_s: Annotated[float, Field(ge=-1e12, le=1e12)] | None = None
    """The track's time at which the run starts. Default: 0."""
    in_metres: bool = False
    """Says that the track's x and y are metres, even if they look like degrees."""


def track_rows(motion: TrackKeys | None, nodes: Nodes) -> Floats:
    """Rows of time, node, x, y and z on the run's clock, sorted by node and time. Without a track there are none."""
    key = f"{nodes.table}.motion"
    if motion is None or motion.track is None:
        if motion and motion.start_s is not None:
            raise InputError(
                f"{key}.start_s has no effect without {key}.track. Add that key, or remove this one."
            )
        return np.empty((0, 5))
    path = nodes.folder / motion.track
    rows = read_track(path, nodes.count, nodes.noun, motion.in_metres)
    nodes.traces[f"{key}.track"] = sealed(rows)

    start_s = motion.start_s or 0.0
    end_s = start_s + nodes.slots * nodes.slot_s
    moves = (rows[1:, 1] == rows[:-1, 1]) & (rows[1:, 2:] != rows[:-1, 2:]).any(axis=1)
    if moves.any():  # a node that stands still is in its place at any time
        times_s = rows[np.isin(rows[:, 1], rows[1:, 1][moves]), 0]
        first_s, last_s = times_s.min(), times_s.max()
        if last_s <= start_s or (first_s >= end_s and motion.start_s is None):
            raise InputError(
                f"{path.name} goes from {first_s:.15g} s to {last_s:.15g} s and the run from {start_s:.15g} s to "
                f"{end_s:.15g} s, so no {nodes.noun} would move. Set {key}.start_s to the track's time at which "
                f"the run starts, such as {first_s:.15g}."
            )
    rows[:, 0] -= start_s
    if (farthest_s := np.abs(rows[:, 0]).max()) > 1e8:
        raise InputError(
            f"{path.name} has a time {farthest_s:g} s from the run's start, and the limit is 1e8. "
            f"Give seconds, and set {key}.start_s to the track's time at which the run starts."
        )
    return rows


def tracked_paths(track: Floats, start_m: Floats) -> Paths:
    """The paths of a track's rows. A node that it leaves out stays at its start."""
    still = np.setdiff1d(np.arange(len(start_m)), track[:, 1])
    rows = np.vstack([track, np.column_stack([0 * still, still, start_m[still]])])
    return Paths(rows[np.argsort(rows[:, 1], kind="stable")], loop=False)
