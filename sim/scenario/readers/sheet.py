"""What every format of file is read into."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from sim.arrays import Floats
from sim.errors import InputError

ROW_LABEL = re.compile(
    r"#|\W*(no|id|row|index|idx|unnamed.*|slots?|frames?|steps?|episodes?|rounds?|samples?|t|time\w*)([\W_].*)?"
)
"""The names of a column of slots, times or row numbers."""


@dataclass(frozen=True)
class Sheet:
    values: Floats
    """(rows, columns) NaN where a cell holds no number."""
    names: list[str]
    """The header in lower case, with any units. A column without a name has an empty one."""
    describe: Callable[[int, int], str]
    """Says what the file has in a row and column of `values`, and where."""
    may_start_with_header: bool = False
    may_be_one_column: bool = False
    """Whether its two columns could be one with decimal commas."""

    def numbers(self, columns: list[int]) -> Floats:
        """These columns, which must be full of finite numbers."""
        values = self.values[:, columns]
        for row, at in np.argwhere(~np.isfinite(values))[:1]:
            raise InputError(f"has {self.describe(row, columns[at])}. Write a plain finite number there.")
        return values
