"""What every format of file is read into."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any, Literal

import numpy as np
from numpy.dtypes import StringDType
from numpy.typing import NDArray

from sim.arrays import Bools, Floats, Ints
from sim.errors import InputError
from sim.scenario import limits

ROW_LABEL = re.compile(
    r"#|\W*(no|id|row|index|idx|unnamed.*|slots?|frames?|steps?|episodes?|rounds?|samples?|t|time\w*)([\W_].*)?"
)
"""The names of a column of slots, times or row numbers."""
BLOCK_CELLS = 2**16
"""Rows are packed a block at a time, because a Python string takes four times the memory of a packed one."""


@dataclass(frozen=True)
class Sheet:
    names: list[str]
    """The header in lower case, with any units. A column without a name has an empty one."""
    cells: NDArray[Any]
    """(rows, columns) Text, or numbers."""
    lines: Ints | None = None
    """Where each row stands in a file of text."""
    decimal_comma: bool = False
    may_start_with_header: bool = False
    may_be_one_column: bool = False
    """Whether its two columns could be one with decimal commas."""
    heights_above: Literal["ground", "sea"] | None = None
    """Where the format says so."""
    warnings: list[str] = field(default_factory=list)
    """What the user should be told of how it was read."""

    @classmethod
    def of_rows(cls, names: list[str], rows: Iterable[tuple[int, Sequence[str]]], **facts: Any) -> "Sheet":
        """From rows that have a cell for each name, each with its line."""
        blocks: list[NDArray[Any]] = [np.empty((0, len(names)), StringDType())]
        rows, lines = iter(rows), [np.empty(0, np.int64)]
        while block := list(islice(rows, BLOCK_CELLS // len(names) + 1)):
            limits.check_cells(len(blocks) * BLOCK_CELLS)
            lines.append(np.array([line for line, _ in block]))
            blocks.append(np.array([cells for _, cells in block], StringDType()))
        return cls(names, np.concatenate(blocks), np.concatenate(lines), **facts)

    @property
    def has_header(self) -> bool:
        """A single name is taken for a title."""
        return sum(map(bool, self.names)) > 1

    def where(self, kept: Bools) -> "Sheet":
        return replace(self, cells=self.cells[kept], lines=None if self.lines is None else self.lines[kept])

    def floats(self, column: int) -> Floats:
        """A column, with NaN where a cell holds no number."""
        cells = self.cells[:, column]
        if self.decimal_comma:  # beside decimal commas, a point marks thousands, and must spoil the cell
            cells = np.strings.replace(np.strings.replace(cells, ".", "!"), ",", ".")
        try:
            return cells.astype(float)
        except ValueError:
            return np.fromiter(map(_number, cells), float)

    def numbers(self, column: int) -> Floats:
        """A column that must be full of finite numbers."""
        values = self.floats(column)
        self.refuse(~np.isfinite(values), column, "Write a plain finite number there.")
        return values

    def has_numbers(self, column: int) -> bool:
        return bool(np.isfinite(self.floats(column)).any())

    def is_empty(self, column: int) -> Bools:
        cells = self.cells[:, column]
        empty: Bools = np.isnan(cells) if self.lines is None else cells == ""
        return empty

    def refuse(self, faulty: Bools, column: int, remedy: str) -> None:
        """Name the first faulty cell of a column, if there is one."""
        if faulty.any():
            raise InputError(f"has {self.describe(int(faulty.argmax()), column)}. {remedy}")

    def describe(self, row: int, column: int) -> str:
        """What the file has in a cell, and where."""
        cell = str(self.cells[row, column])
        place = f"row {row + 1}" if self.lines is None else f"line {self.lines[row]}"
        name = f" ({self.names[column]:.40})" if self.names[column] else ""
        return f"{repr(cell[:40]) if cell else 'no value'} in {place}, column {column + 1}{name}"


def counts_up(values: Floats) -> bool:
    """Whether each value is one more than the last, as in a column that numbers the rows."""
    return bool((np.diff(values) == 1).all())


def _number(cell: str) -> float:
    try:
        return float(cell)
    except ValueError:
        return np.nan
