"""The columns of a table that place a node, in metres or in degrees."""

import re

import numpy as np

from sim.arrays import Floats
from sim.errors import InputError
from sim.scenario import limits
from sim.scenario.readers.columns import LabelledSheet, Quantity
from sim.scenario.readers.geodesy import east_north_m, is_place
from sim.scenario.readers.origin import Origin
from sim.scenario.readers.units import DEGREES, METRES

X = Quantity("x", ("x",), METRES)
Y = Quantity("y", ("y",), METRES)
Z = Quantity("z", ("z", "height", "alt|altitude"), METRES)
LATITUDE = Quantity("latitude", ("lat|latitude",), DEGREES)
LONGITUDE = Quantity("longitude", ("lon|lng|long|longitude",), DEGREES)
POINT = [X, Y, Z, LATITUDE, LONGITUDE]
AS_DEGREES = 'columns = { longitude = "x", latitude = "y" }'
HIGH_M = 150.0
"""Small UAVs are seldom allowed higher, so a log that is never lower may count from the sea."""


def read_points(table: LabelledSheet, origin: Origin, ground_m: float | None, airborne: bool) -> Floats:
    """(rows, 3) Metres east, north and up. Heights are NaN if the file has none to go by."""
    in_degrees = _in_degrees(table)
    flat_m = _projected_m(table, origin) if in_degrees else _given_m(table)
    height_m = _heights_m(table, ground_m, airborne)
    if in_degrees and ground_m is None and not table.sheet.heights_above and height_m.min() > HIGH_M:
        table.sheet.warnings.append(
            f"is never lower than {height_m.min():.0f} m. If that is above the sea, add ground_m beside file."
        )
    points_m = np.column_stack([flat_m, height_m])
    if (np.abs(points_m) > 1e8).any():
        raise InputError("has a coordinate above 1e8. Give metres.")
    return points_m


def drop_rows_without_fix(table: LabelledSheet) -> None:
    """Until a GPS receiver knows where it is, logs leave latitude and longitude empty, or write 0, 0."""
    if not _in_degrees(table):
        return
    sheet, columns = table.sheet, [table.column(axis).at for axis in (LATITUDE, LONGITUDE)]
    off_zero = np.hypot(*map(sheet.floats, columns))
    lost = sheet.is_empty(columns[0]) & sheet.is_empty(columns[1])
    passes_zero = ((off_zero > 0) & (off_zero < 1)).any()  # as a made-up log may
    if (off_zero > 0).any() and not passes_zero:
        lost |= off_zero == 0
    if lost.any() and not lost.all():
        sheet.warnings.append(f"has {lost.sum():,} rows without a GPS fix, which are left out.")
        table.sheet = sheet.where(~lost)


def _in_degrees(table: LabelledSheet) -> bool:
    return bool(table.given & {LATITUDE, LONGITUDE} or (not table.find(X) and table.find(LATITUDE)))


def _given_m(table: LabelledSheet) -> Floats:
    if not table.find(X) and any(re.fullmatch(r"x\W*(°|deg\w*)\W*", name) for name in table.sheet.names):
        raise InputError(f"gives x and y in degrees. Say which is which: {{ file = …, {AS_DEGREES} }}.")
    if not table.find(X):
        raise table.lacks(X, "no columns that are known to hold latitude and longitude, nor one for")
    flat_m = np.column_stack([table.numbers(X), table.numbers(Y)])
    nearer, farther = np.sort(np.abs(flat_m).max(axis=0))
    span = np.minimum(np.ptp(flat_m, axis=0), np.ptp(flat_m % 360, axis=0)).max()  # across the date line too
    if not table.column(X).unit and nearer <= 90 and farther <= 180 and 1e-9 < span < 0.5:
        x, y = (table.column(axis).at + 1 for axis in (X, Y))
        raise InputError(
            f"spans only {span:.3g} in x and y, which look like degrees. If they are, say which is which: "
            f"{{ file = …, columns = {{ longitude = {x}, latitude = {y} }} }}. If they are metres, write x_m and "
            "y_m in place of those two names."
        )
    return flat_m


def _projected_m(table: LabelledSheet, origin: Origin) -> Floats:
    sheet, at = table.sheet, table.column(LATITUDE).at
    latitude, longitude = table.numbers(LATITUDE), table.numbers(LONGITUDE)
    sheet.refuse(~is_place(latitude, 0), at, "A latitude is from -90 to 90. Are the two columns swapped?")
    sheet.refuse(~is_place(0, longitude), table.column(LONGITUDE).at, "A longitude is from -180 to 180.")
    origin.place = origin.place or (latitude.item(0), longitude.item(0))
    flat_m = east_north_m(origin.place, latitude, longitude)
    sheet.refuse(
        np.hypot(*flat_m.T) > limits.FROM_ORIGIN_M,
        at,
        f"That point is over {limits.FROM_ORIGIN_M / 1000:g} km from the origin at {origin.place[0]:g}, "
        f"{origin.place[1]:g}, which a flat world cannot hold. Remove stray points, or set origin_deg.",
    )
    return flat_m


def _heights_m(table: LabelledSheet, ground_m: float | None, airborne: bool) -> Floats:
    """The world is flat. So of altitudes above the sea, a UAV's lowest is the ground, and others stand on it."""
    sheet, none = table.sheet, np.full(len(table.sheet.cells), np.nan)
    if sheet.heights_above == "sea" and ground_m is None and not airborne:
        return none
    if not (column := table.find(Z)) or (Z not in table.given and sheet.is_empty(column.at).all()):
        unread = [
            sheet.names[at] for at in table.unused() if re.search(r"alt|height|elev|\bz", sheet.names[at])
        ]
        if airborne and unread:
            sheet.warnings.append(
                f"has the unread column {unread[0]!r:.60}. If it has heights, name it z_m in columns."
            )
        return none
    altitude_m = table.numbers(Z)
    if sheet.heights_above == "ground":
        return altitude_m
    if ground_m is None:
        ground_m = altitude_m.min() if sheet.heights_above == "sea" else 0.0
    return altitude_m - ground_m
