"""A track: a row per timed point. Whatever its format, it becomes rows of time, node, x, y and z."""

import re
from pathlib import Path

import numpy as np

from sim.arrays import Floats
from sim.errors import InputError
from sim.scenario.readers.formats import read_sheet, reading
from sim.scenario.readers.sheet import Sheet

METRES = "( m| metres?| meters?)*"
COLUMNS = {
    "time_s": "(t|time)( s| secs?| seconds?)*",
    "node": "(node|uav|device|id)( id| index)*",
    "x_m": f"x{METRES}",
    "y_m": f"y{METRES}",
    "z_m": f"(z|altitude){METRES}",
}
"""The words that each column's name and unit may have."""
PROJECT = "Convert them to metres east and north of a point of your choice"


def read_track(path: Path, count: int, noun: str, in_metres: bool) -> Floats:
    """Rows of time, node, x, y and z, sorted by node and time."""
    with reading(path):
        rows = np.unique(_timed_points(read_sheet(path), in_metres), axis=0)
        rows = rows[np.argsort(rows[:, 1], kind="stable")]
        for node in np.setdiff1d(rows[:, 1], np.arange(count))[:1]:
            raise InputError(f"names {noun} {node:g}, but they are numbered 0 to {count - 1}.")
        for time, node in rows[1:, :2][(rows[1:, :2] == rows[:-1, :2]).all(axis=1)][:1]:
            raise InputError(f"puts {noun} {node:g} in two places at {time:.15g} s. Keep one.")
        if np.abs(rows[:, 2:]).max() > 1e8:
            raise InputError("has a coordinate above 1e8. Give metres.")
        return rows


def _timed_points(sheet: Sheet, in_metres: bool) -> Floats:
    names = [" ".join(re.findall(r"[^\W_]+|°", name)) for name in sheet.names]
    if sum(map(bool, names)) > 1:
        columns = [_column(names, key) for key in COLUMNS]
        in_metres |= names[columns[2]] != "x"
    else:
        columns = np.flatnonzero(np.isfinite(sheet.values).any(axis=0)).tolist()
        if len(columns) == 6 and (np.diff(sheet.values[:, columns[0]]) == 1).all():
            del columns[0]
        if len(columns) != 5:
            raise InputError(f"has no header, so it needs the five columns {', '.join(COLUMNS)}.")
    rows = sheet.numbers(columns)
    nearer, farther = np.sort(np.abs(rows[:, 2:4]).max(axis=0))
    span = np.ptp(rows[:, 2:4], axis=0).max()
    if not in_metres and nearer <= 90 and farther <= 180 and 0 < span < 0.5:
        raise InputError(
            f"spans only {span:.3g} in x and y, which look like degrees of longitude and latitude. {PROJECT}. "
            "If they are metres, name the columns x_m and y_m, or add in_metres = true beside track."
        )
    return rows


def _column(names: list[str], key: str) -> int:
    found = _columns(names, COLUMNS[key])
    if len(found) > 1 and key == "node":  # "id" beside "uav" numbers the rows
        found = [at for at in found if names[at] != "id"]
    if len(found) == 1:
        return found[0]
    if not _columns(names, COLUMNS["x_m"]) and _columns(names, r".*\b(lat|latitude|deg\w*)\b.*|.*°"):
        raise InputError(f"gives positions in degrees. {PROJECT}, and name the columns x_m and y_m.")
    raise InputError(f"needs one column named {key}, but has {len(found) or 'none'}. Units are s and m.")


def _columns(names: list[str], words: str) -> list[int]:
    return [at for at, name in enumerate(names) if re.fullmatch(words, name)]
