"""Tables on disk: folders of Parquet parts."""

from collections.abc import Mapping
from contextlib import ExitStack
from operator import mul
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sim.arrays import Columns
from sim.results.folder import staged


def write_parts(folder: Path, tables: Mapping[str, Columns], number: int = 0) -> None:
    """Add a part to each table under `folder`, with NaN as null. All are written before any appears."""
    import pyarrow as pa  # slow to import, and not every command writes tables
    import pyarrow.parquet as pq

    with ExitStack() as drafts:
        for name, columns in tables.items():
            if not len(next(iter(columns.values()))):
                continue
            table = pa.table({key: _arrow(values) for key, values in columns.items()})
            # Measured floats hardly repeat or compress, and the attempt would double the time to write them.
            repeating = [key for key, values in columns.items() if values.dtype.kind != "f"]
            # A draft that a kill left among the parts would stop polars from reading them.
            draft = drafts.enter_context(staged(folder / name / f"part-{number:06}.parquet", folder))
            with draft.open("wb") as file:
                pq.write_table(table, file, use_dictionary=repeating, write_statistics=["slot"])


def write_part(table_folder: Path, columns: Columns) -> None:
    """Write a table that has one part."""
    write_parts(table_folder.parent, {table_folder.name: columns})


def _arrow(values: NDArray[Any]) -> Any:
    """What `pyarrow.array` gives, without its import of pandas, which is a seventh of a short run's time."""
    import pyarrow as pa

    parts: list[Any]
    if values.dtype.kind in "OU":
        kind, parts = pa.string(), _offsets_and_text(values)
    elif values.dtype.kind == "b":
        kind, parts = pa.bool_(), [np.packbits(values, bitorder="little")]
    else:
        kind, parts = pa.from_numpy_dtype(values.dtype), [np.ascontiguousarray(values)]
    gaps = values.dtype.kind == "f"
    valid = pa.py_buffer(np.packbits(~np.isnan(values), bitorder="little")) if gaps else None
    return pa.Array.from_buffers(kind, len(values), [valid, *map(pa.py_buffer, parts)])


def _offsets_and_text(values: NDArray[Any]) -> list[Any]:
    """Equal neighbours are encoded once, since nearly every piece has the same outcome."""
    firsts = np.flatnonzero(np.append(True, values[1:] != values[:-1]))
    texts, counts = [text.encode() for text in values[firsts]], np.diff(firsts, append=len(values)).tolist()
    lengths = np.repeat([0, *map(len, texts)], [1, *counts])
    return [lengths.cumsum(dtype=np.int32), b"".join(map(mul, texts, counts))]
