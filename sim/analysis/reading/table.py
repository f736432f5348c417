"""A table on disk, read a block at a time so that memory does not grow with the run."""

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from sim.analysis.errors import AnalysisError

BLOCK_ROWS = 250_000


class _Part(NamedTuple):
    path: Path
    rows: int
    columns: list[str]
    first_slot: float
    last_slot: float


@contextmanager
def _opened(path: Path) -> Iterator[pq.ParquetFile]:
    try:
        with pq.ParquetFile(path) as file:
            yield file
    except (pa.ArrowException, OSError) as error:
        raise AnalysisError(f"{path} is damaged: it cannot be read as Parquet.") from error


def _describe(path: Path) -> _Part:
    with _opened(path) as file:
        footer, columns = file.metadata, file.schema_arrow.names
    span = (-np.inf, np.inf)
    if "slot" in columns and footer.num_rows:
        ends = [footer.row_group(group) for group in (0, footer.num_row_groups - 1)]
        first, last = (end.column(columns.index("slot")).statistics for end in ends)
        if first and last:
            span = (first.min, last.max)
    return _Part(path, footer.num_rows, columns, *span)


class Table:
    """Parquet parts in slot order. An empty table is false.

    A column that a part lacks reads as NaN: a controller's notes may begin in any slot.
    """

    def __init__(self, paths: Iterable[Path]) -> None:
        parts = map(_describe, paths)
        self._parts = sorted((part for part in parts if part.rows), key=lambda part: part.first_slot)
        self.columns = list(dict.fromkeys(column for part in self._parts for column in part.columns))

    def __len__(self) -> int:
        return sum(part.rows for part in self._parts)

    def __contains__(self, column: str) -> bool:
        return column in self.columns

    def spans(self, slots: int) -> bool:
        """Whether the parts reach from slot 0 to the last of `slots`, with none missing between them."""
        reached = -1.0
        for part in self._parts:
            if part.first_slot > reached + 1:
                break
            reached = part.last_slot
        return reached >= slots - 1

    @property
    def last_slot(self) -> float:
        return self._parts[-1].last_slot if self._parts else -1

    def blocks(self, columns: Sequence[str] = (), slots: range | None = None) -> Iterator[pd.DataFrame]:
        """The rows of `slots`, or all rows, in order. No `columns` means every column."""
        wanted = list(columns or self.columns)
        # pandas costs a millisecond a call, so small parts are joined before they become frames.
        held: list[pa.Table] = []
        rows = 0
        for batch in self._batches(wanted, slots):
            held.append(pa.Table.from_batches([batch]))
            rows += len(batch)
            if rows >= BLOCK_ROWS:
                yield _as_frame(held, wanted)
                held, rows = [], 0
        if rows:
            yield _as_frame(held, wanted)

    def _batches(self, columns: Sequence[str], slots: range | None) -> Iterator[pa.RecordBatch]:
        for part in self._parts:
            if slots is not None and (part.last_slot < slots.start or part.first_slot >= slots.stop):
                continue
            needed = [name for name in part.columns if name in columns or name == "slot"]
            with _opened(part.path) as file:
                for batch in file.iter_batches(BLOCK_ROWS, columns=needed, use_threads=False):
                    if slots is not None and batch["slot"][0].as_py() >= slots.stop:
                        return
                    yield batch if slots is None else _within(batch, slots)

    def read(self, columns: Sequence[str] = (), slots: range | None = None) -> pd.DataFrame:
        """What `blocks` yields, all in memory."""
        blocks = list(self.blocks(columns, slots))
        if not blocks:
            return pd.DataFrame(columns=list(columns or self.columns), dtype=float)
        return pd.concat(blocks, ignore_index=True)

    def floats(self, columns: Sequence[str], slots: range) -> NDArray[np.float64]:
        """Columns × rows. A shortcut past pandas, whose cost would add up over a thousand runs."""
        blocks = [np.empty((len(columns), 0))]
        for batch in self._batches(columns, slots):
            blocks.append(np.full((len(columns), len(batch)), np.nan))
            for values, name in zip(blocks[-1], columns, strict=True):
                if name in batch.schema.names:
                    values[:] = batch[name].to_numpy(zero_copy_only=False)
        return np.concatenate(blocks, axis=1)

    def sums(self, columns: Sequence[str], by: Sequence[str], slots: range | None = None) -> pd.DataFrame:
        """The sums of `columns`, indexed by the values of `by`."""
        keys = list(by)
        sums = [block.groupby(keys, observed=True).sum() for block in self.blocks([*by, *columns], slots)]
        if not sums:
            return pd.DataFrame(columns=[*by, *columns], dtype=float).set_index(keys)
        return pd.concat(sums).groupby(keys, observed=True).sum()

    def states(self, keys: Sequence[str], columns: Sequence[str], slots: range) -> Iterator[pd.DataFrame]:
        """For a table of changes: the latest row for each value of `keys`, as of each of `slots`.

        While nothing changes, the very same frame is yielded again.
        """
        blocks = self.blocks(["slot", *keys, *columns], range(slots.stop))
        ahead = next(blocks, None)
        state = pd.DataFrame(columns=["slot", *keys, *columns])
        for slot in slots:
            while ahead is not None and (due := np.searchsorted(ahead["slot"], slot, side="right")):
                changes = pd.concat([state, ahead.iloc[:due]]) if len(state) else ahead.iloc[:due]
                state = changes.drop_duplicates(list(keys), keep="last")
                ahead = ahead.iloc[due:] if due < len(ahead) else next(blocks, None)
            yield state


class Tables(dict[str, Table]):
    """The tables that a result's folder holds, by name. Any other name gives an empty table."""

    def __init__(self, folder: Path) -> None:
        found = {path.name: Table(sorted(path.glob("[!._]*.parquet"))) for path in folder.glob("[!._]*/")}
        super().__init__((name, found[name]) for name in sorted(found) if found[name])

    def __missing__(self, name: str) -> Table:
        return Table([])


def _as_frame(tables: Sequence[pa.Table], columns: Sequence[str]) -> pd.DataFrame:
    frame: pd.DataFrame = pa.concat_tables(tables, promote_options="permissive").to_pandas(use_threads=False)
    return frame.reindex(columns=list(columns))


def _within(batch: pa.RecordBatch, slots: range) -> pa.RecordBatch:
    slot = batch["slot"].to_numpy().astype(np.int64)
    first, stop = np.searchsorted(slot, [slots.start, slots.stop])
    rows = batch.slice(first, max(stop - first, 0))
    return rows if slots.step == 1 else rows.filter((slot[first:stop] - slots.start) % slots.step == 0)


def thinned(slots: range, most: int) -> range:
    """Evenly spaced slots, no more than `most` of them."""
    return slots[:: max(1, math.ceil(len(slots) / most))]
