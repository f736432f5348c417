"""Tables on disk: folders of Parquet parts."""

from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path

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
            table = pa.table({key: pa.array(values, from_pandas=True) for key, values in columns.items()})
            # Measured floats hardly repeat or compress, and the attempt would double the time to write them.
            repeating = [key for key, values in columns.items() if values.dtype.kind != "f"]
            # A draft that a kill left among the parts would stop polars from reading them.
            draft = drafts.enter_context(staged(folder / name / f"part-{number:06}.parquet", folder))
            with draft.open("wb") as file:
                pq.write_table(table, file, use_dictionary=repeating, write_statistics=["slot"])


def write_part(table_folder: Path, columns: Columns) -> None:
    """Write a table that has one part."""
    write_parts(table_folder.parent, {table_folder.name: columns})
