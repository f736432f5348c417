"""The key `motion.track`: the timed points of files, on the run's clock, and the paths through them."""

from collections.abc import Iterator

import numpy as np

from sim.arrays import Floats
from sim.errors import InputError
from sim.physics.mobility import Paths
from sim.scenario.file_keys import StartTime, TrackFile, Tracks, as_file
from sim.scenario.inputs import Presence, extent, node_range, period
from sim.scenario.nodes import Nodes
from sim.scenario.readers.formats import read_file, read_sheet, reading
from sim.scenario.readers.mission import Mission, fly
from sim.scenario.readers.times import time_text
from sim.scenario.readers.track import ALWAYS, Track, read_track
from sim.scenario.values import Keys

ROUTE_SPEED_M_PER_S = 10.0
"""Near the speed of least power."""
FASTEST_M_PER_S = 340.0
"""No node is faster than sound, so a track that is has been misread."""
COLUMNS = ("time_s", "node", "x_m", "y_m", "z_m", "present")


class TrackKeys(Keys):
    track: Tracks | None = None
    """A file of timed points or a mission, or a list with such a file for each node."""
    start_s: StartTime | None = None
    """The track's time at which the run starts. Default: 0, or the first date in the scenario's files."""


def track_rows(
    motion: TrackKeys | None,
    nodes: Nodes,
    altitude_m: Floats | None = None,
    speed_m_per_s: Floats | None = None,
) -> Floats:
    """Rows of time, node, x, y and z on the run's clock, sorted by node and time. Without a track there are none.

    For each UAV, `altitude_m` serves where a file gives no heights, and `speed_m_per_s` replaces a mission's.
    """
    key = f"{nodes.table}.motion"
    if motion is None or motion.track is None:
        if motion and motion.start_s is not None:
            raise InputError(
                f"{key}.start_s has no effect without {key}.track. Add that key, or remove this one."
            )
        return np.empty((0, 5))
    listed = isinstance(motion.track, list)
    given = motion.track if isinstance(motion.track, list) else [motion.track]
    files = [as_file(one, TrackFile) for one in given]
    if listed:
        nodes.check_index(f"{key}.track", len(files) - 1)
    parts = []
    for at, file in enumerate(files):
        with reading(path := nodes.folder / file.file):
            track = _read(file, nodes, None if speed_m_per_s is None else speed_m_per_s[at])
            if listed and len(track.ids.names) > 1:
                raise InputError(
                    f"has {len(track.ids.names)} {nodes.noun}s, but each file of a list is for one."
                )
            numbers = np.array([at]) if listed else nodes.numbered(track.ids.names)
            start_s = _start_s(track, motion.start_s, nodes)
        node = numbers[track.ids.of_row]
        rows = np.column_stack([track.time_s - start_s, node, track.point_m, track.present])
        default_z_m = 0.0 if altitude_m is None else altitude_m[node]
        rows[:, 4] = np.where(np.isnan(rows[:, 4]), default_z_m, rows[:, 4])
        facts = [node_range(nodes.noun, track.ids.names, numbers), *_facts(track, rows, start_s)]
        if not listed and len(numbers) < nodes.count:
            facts.append(f"the other {nodes.count - len(numbers):,} stay where they are placed")
        nodes.note(f"{key}.track[{at}]" if listed else f"{key}.track", path, track.table, facts, rows[:, 2:5])
        parts.append(rows)

    rows = np.vstack(parts)
    rows = rows[np.argsort(rows[:, 1], kind="stable")]
    nodes.inputs.presence += _presence(rows, nodes.noun)
    stored = dict(zip(COLUMNS, rows.T, strict=True))
    if (stored["present"] == ALWAYS).all():
        del stored["present"]
    nodes.store(f"{key}.track", stored | {"time_s": rows[:, 0] + (motion.start_s or 0.0)})
    return rows[:, :5]


def tracked_paths(track: Floats, start_m: Floats) -> Paths:
    """The paths of a track's rows. A node that it leaves out stays at its start."""
    still = np.setdiff1d(np.arange(len(start_m)), track[:, 1])
    rows = np.vstack([track, np.column_stack([0 * still, still, start_m[still]])])
    return Paths(rows[np.argsort(rows[:, 1], kind="stable")], loop=False)


def _read(file: TrackFile, nodes: Nodes, speed_m_per_s: float | None) -> Track:
    read = read_file if nodes.noun == "UAV" else read_sheet  # which refuses a mission
    sheet = read(nodes.folder / file.file, file.variable)
    if isinstance(sheet, Mission):
        sheet = fly(sheet, speed_m_per_s or sheet.speed_m_per_s or ROUTE_SPEED_M_PER_S, file.ground_m)
    return read_track(sheet, file, nodes.noun, nodes.inputs.origin)


def _start_s(track: Track, given_s: float | None, nodes: Nodes) -> float:
    """The track's time at which the run starts. The two must overlap, unless the user says that nodes wait."""
    start_s = nodes.inputs.origin.start_s(track.time_s.min(), given_s)
    end_s, ids = start_s + nodes.slots * nodes.slot_s, track.ids.of_row
    remedy = f"Set {nodes.table}.motion.start_s to the track's time at which the run starts"
    moves = (np.diff(ids) == 0) & np.diff(np.nan_to_num(track.point_m), axis=0).any(axis=1)
    if moves.any():  # a node that stands still is in its place at any time
        times_s = track.time_s[np.isin(ids, ids[1:][moves])]
        first_s, last_s = times_s.min(), times_s.max()
        if last_s <= start_s or (first_s >= end_s and given_s is None):
            raise InputError(
                f"goes from {time_text(first_s)} to {time_text(last_s)} and the run from {time_text(start_s)} to "
                f"{time_text(end_s)}, so no {nodes.noun} would move. {remedy}, such as {first_s:.15g}."
            )
    if (farthest_s := np.abs(track.time_s - start_s).max()) > 1e8:
        raise InputError(
            f"has a time {farthest_s:g} s from the run's start, and the limit is 1e8. {remedy}, or name the unit "
            "of its times in columns."
        )
    return start_s


def _facts(track: Track, rows: Floats, start_s: float) -> Iterator[str]:
    yield extent(rows[:, 2:5])
    yield period(rows[:, 0].round(3), start_s)
    steps = np.diff(rows, axis=0)[(np.diff(rows[:, 1]) == 0) & (rows[:-1, 5] != 0)]
    if len(steps := steps[steps[:, 0] > 1e-6]):
        legs_m = np.linalg.norm(steps[:, 2:5], axis=1)
        fastest = (legs_m / steps[:, 0]).max()
        yield f"{legs_m.sum() / steps[:, 0].sum():.3g} m/s on average and {fastest:.3g} m/s at most"
        if fastest > FASTEST_M_PER_S:
            track.table.sheet.warnings.append(
                f"has a speed of {fastest:,.0f} m/s. Look for a stray point, a wrong unit, or a column of ids that "
                "columns does not name."
            )
    if (track.present != ALWAYS).any():
        yield "nodes are absent before they appear and after they leave"


def _presence(rows: Floats, noun: str) -> list[Presence]:
    """Each change from the run's start on."""
    time_s, node, present = rows[:, 0], rows[:, 1].astype(int), rows[:, 5] != 0
    first = np.diff(node, prepend=-1) != 0
    before = np.where(first, rows[:, 5] == ALWAYS, np.roll(present, 1))
    at_start = dict(zip(node[first].tolist(), before[first].tolist(), strict=True))
    changes = []
    for row in np.flatnonzero(present != before):
        if time_s[row] <= 0:
            at_start[node.item(row)] = present.item(row)
        else:
            changes.append(Presence(time_s.item(row), noun, node.item(row), present.item(row)))
    return [Presence(0.0, noun, one, False) for one, there in at_start.items() if not there] + changes
