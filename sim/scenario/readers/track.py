"""A track: a row per timed point, whatever the file's format."""

from dataclasses import dataclass

import numpy as np

from sim.arrays import Floats
from sim.errors import InputError
from sim.scenario.file_keys import TrackFile
from sim.scenario.readers.columns import LabelledSheet, Quantity
from sim.scenario.readers.ids import Ids, node_quantity, read_ids
from sim.scenario.readers.origin import Origin
from sim.scenario.readers.points import POINT, drop_rows_without_fix, read_points
from sim.scenario.readers.sheet import Sheet, counts_up
from sim.scenario.readers.times import TIME, read_times, time_text

PRESENT = Quantity("present", ("present",))
ALWAYS = -1.0
SAME_STAMP_M = 50.0
"""How far apart a node's rows with one time may lie: a second's flight, for logs that stamp whole seconds."""


@dataclass(frozen=True)
class Track:
    """Sorted by id and time."""

    time_s: Floats
    ids: Ids
    point_m: Floats
    present: Floats
    """1 or 0: the node is there from this row until its next, or is not, and is absent before its first. Or ALWAYS."""
    table: LabelledSheet


def read_track(sheet: Sheet, file: TrackFile, noun: str, origin: Origin) -> Track:
    node = node_quantity(noun)
    table = LabelledSheet(sheet, file.columns or _default_columns(sheet), [TIME, node, *POINT, PRESENT])
    drop_rows_without_fix(table)
    time_s = read_times(table, file.time_format)
    ids = read_ids(table, node) or Ids(["0"], np.zeros(len(time_s), np.int64))
    point_m = read_points(table, origin, file.ground_m, airborne=noun == "UAV")
    present = np.sign(table.numbers(PRESENT)) if table.find(PRESENT) else np.full(len(time_s), ALWAYS)

    order = np.lexsort((time_s, ids.of_row))
    repeats = (np.diff(time_s[order]) == 0) & (np.diff(ids.of_row[order]) == 0)
    apart = repeats & (np.linalg.norm(np.diff(np.nan_to_num(point_m[order]), axis=0), axis=1) > SAME_STAMP_M)
    if apart.any():
        row = order[apart.argmax() + 1]
        raise InputError(
            f"puts {noun} {ids.names[ids.of_row[row]]:.40} in two places at {time_text(time_s[row])}. Keep one, "
            f"or if they are two {noun}s, name the column that tells them apart: columns = {{ {node.name} = NAME }}."
        )
    kept = order[np.append(True, ~repeats)]
    ids = Ids(ids.names, ids.of_row[kept])
    return Track(time_s[kept], ids, point_m[kept], present[kept], table)


def _default_columns(sheet: Sheet) -> dict[str, int]:
    """Without a header, five columns are time, node, x, y and z. They may follow one that counts the rows."""
    if sheet.has_header:
        return {}
    columns = [at + 1 for at in range(len(sheet.names)) if sheet.has_numbers(at)]
    if len(columns) == 6 and counts_up(sheet.floats(columns[0] - 1)):
        del columns[0]
    if len(columns) != 5:
        raise InputError(
            "has no header, and not the five columns time_s, node, x_m, y_m and z_m. Give the numbers of its columns, "
            "counting from 1: { file = …, columns = { time = 1, latitude = 2, longitude = 3 } }."
        )
    return dict(zip(["time", "node", "x", "y", "z"], columns, strict=True))
