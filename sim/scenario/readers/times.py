"""A column of times: numbers in any unit, or dates."""

from datetime import UTC, datetime, timedelta

import numpy as np

from sim.arrays import Floats
from sim.errors import InputError
from sim.scenario.readers.columns import LabelledSheet, Quantity
from sim.scenario.readers.origin import EARLIEST_DATE_S
from sim.scenario.readers.units import SECONDS

TIME = Quantity(
    "time",
    ("t|time", "time ?stamp|date ?time|epoch|(arrival|release|generation|created|creation)( ?time)?"),
    SECONDS,
)
LATEST_S = 1e10


def read_times(table: LabelledSheet, time_format: str | None) -> Floats:
    """Seconds, which for dates count from 1970. A date without a zone is taken as UTC."""
    sheet, at = table.sheet, table.column(TIME).at
    if time_format or (sheet.lines is not None and not _is_number(sheet.cells[0, at])):
        time_s = _dates_s(table, at, time_format)
    else:
        time_s = table.numbers(TIME)
    remedy = "That is too large for seconds or a date. Name its unit in columns: time_ms, time_us or time_ns."
    sheet.refuse(np.abs(time_s) > LATEST_S, at, remedy)
    return time_s


def time_text(time_s: float) -> str:
    if not EARLIEST_DATE_S <= abs(time_s) <= LATEST_S:
        return f"{time_s:.10g} s"
    return f"{datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=time_s):%Y-%m-%dT%H:%M:%S}Z"


def _is_number(cell: str) -> bool:
    """Or was meant as one: a date has several of these marks."""
    return sum(map(cell.count, "-/:.")) < 2 + cell.startswith("-") + cell.lower().count("e-")


def _dates_s(table: LabelledSheet, at: int, time_format: str | None) -> Floats:
    import pandas as pd

    cells = table.sheet.cells[:, at]
    try:
        dates = pd.to_datetime(cells.tolist(), format=time_format or "ISO8601", utc=True, errors="coerce")
    except ValueError as error:
        raise InputError(f"is given a time_format that is not valid: {error}.") from None
    remedy = (
        f"That is no date of the form {time_format}."
        if time_format
        else 'Write seconds, or dates year first. For other dates, add time_format = "%d/%m/%Y %H:%M:%S" or the '
        "like beside file."
    )
    table.sheet.refuse(dates.isna() | np.isin(cells, ["now", "today"]), at, remedy)
    return np.asarray(dates.to_numpy("datetime64[us]").astype(np.int64) / 1e6)
