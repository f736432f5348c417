"""CSV in which no text can be taken for a formula."""

from collections.abc import Iterable
from operator import attrgetter
from os import PathLike
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.csv

from sim.analysis.tables.section import Rounded, Section

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def write_csv(frame: pd.DataFrame, path: str | PathLike[str]) -> None:
    """Write a frame without its index. Text that starts like a formula gets a leading apostrophe."""
    Path(path).write_bytes(_csv(frame).encode())


def section_csv(section: Section) -> str:
    """A table's numbers in full, with each interval in a column of its own."""
    columns = []
    for heading, (_, cells) in zip(section.headings, section.table.items(), strict=True):
        if len(cells) and all(isinstance(cell, Rounded) for cell in cells):
            columns.append(cells.map(attrgetter("mean")).rename(heading))
            columns.append(cells.map(attrgetter("ci")).rename(f"{heading}, 95 % half-width"))
        else:
            columns.append(cells.rename(heading))
    return _csv(pd.concat(columns, axis=1)) if columns else ""


def _csv(frame: pd.DataFrame) -> str:
    # With both characters in the line ending, a cell that holds either is quoted.
    return _defused(frame).to_csv(index=False, lineterminator="\r\n")


def stream_csv(blocks: Iterable[pd.DataFrame], path: Path) -> None:
    """The same for a long table. Arrow writes numbers about ten times as fast as pandas."""
    with path.open("wb") as file:
        for block in blocks:
            options = pyarrow.csv.WriteOptions(include_header=file.tell() == 0)
            pyarrow.csv.write_csv(pa.Table.from_pandas(_defused(block), preserve_index=False), file, options)


def _defused(frame: pd.DataFrame) -> pd.DataFrame:
    safe = frame.copy(deep=False)
    for name in frame.select_dtypes(exclude=["number", "bool"]):
        safe[name] = frame[name].astype(object).map(_as_text)
    return safe.rename(columns=_as_text)


def _as_text(value: object) -> object:
    return f"'{value}" if isinstance(value, str) and value.startswith(_FORMULA_STARTS) else value
