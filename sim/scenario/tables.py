"""The one reader of tables of numbers: CSV as people and spreadsheets save it, `.npy` and `.mat`."""

import io
import os
from collections.abc import Callable
from itertools import compress
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from sim.arrays import Floats
from sim.errors import InputError, suggestion
from sim.scenario import limits
from sim.scenario.csv_layout import LINES, NUMBER, counts_columns, layout

if TYPE_CHECKING:
    import pandas as pd


class Numbers(NamedTuple):
    values: Floats
    names: list[str] | None = None
    """The header in lower case, if there is one."""
    first_row_may_be_header: bool = False
    may_be_one_column: bool = False
    """Whether its two columns could be one with decimal commas."""


def checked_file(path: Path, most_bytes: int) -> Path:
    if not os.path.isfile(path):  # noqa: PTH113, as Path.is_file raises on a name that is too long
        raise InputError(
            f"there is no file {path}. Paths start beside the scenario file or, for --set, here."
        )
    if path.stat().st_size > most_bytes:
        raise InputError(f"{path.name} is larger than the limit of {most_bytes >> 20} MiB.")
    return path


def read_numbers(
    path: Path,
    variable: str | None = None,
    header: bool | None = None,
    wanted: Callable[[str], bool] = lambda name: True,
) -> Numbers:
    """A table of finite numbers.

    `header` says whether a CSV's first row of numbers is its header. Of named columns, only the `wanted` are read.
    """
    checked_file(path, limits.TRACE_BYTES)
    try:
        match path.suffix.lower():
            case ".npy":
                return Numbers(_as_table(np.lib.format.open_memmap(path, mode="r")))
            case ".mat":
                return Numbers(_as_table(_read_mat(path, variable)))
            case _:
                return _read_csv(path.read_text(encoding="utf-8-sig", errors="replace"), header, wanted)
    except InputError as error:
        raise InputError(f"{path.name} {error}") from None
    except Exception as error:  # each library has many ways of saying that a file is damaged
        raise InputError(f"{path.name} cannot be read: {str(error).strip().rstrip('.')}.") from None


def _as_table(array: Any) -> Floats:
    if array.dtype.kind not in "iuf" or array.ndim not in (1, 2) or not array.size:
        raise InputError(f"holds {array.dtype} values of shape {array.shape}, not a table of real numbers.")
    table = np.array(array, float).reshape(len(array), -1)
    for row, column in np.argwhere(~np.isfinite(table))[:1]:
        raise InputError(f"has {table[row, column]} in row {row}, column {column} (counting from 0).")
    return table


def _read_mat(path: Path, variable: str | None) -> Any:
    from scipy.io import loadmat, whosmat

    try:
        shapes = {name: shape for name, shape, _ in whosmat(path)}
    except NotImplementedError:
        raise InputError(
            "is a MATLAB v7.3 (HDF5) file. Save it again with save(file, '-v7'), or as CSV."
        ) from None
    found = [name for name in shapes if variable is None or name.lower() == variable.lower()]
    if variable in shapes:
        found = [variable]
    if len(found) != 1:
        fault = 'needs variable = "name"' if variable is None else f"has no variable {variable}"
        raise InputError(f"{fault}. {suggestion(variable or '', shapes)}")
    if 8 * np.prod(shapes[found[0]], dtype=float) > limits.TRACE_BYTES:
        raise InputError(f"unpacks to more than the limit of {limits.TRACE_BYTES >> 20} MiB.")
    return loadmat(path, variable_names=found)[found[0]]


def _read_csv(text: str, header: bool | None, wanted: Callable[[str], bool]) -> Numbers:
    import pandas as pd

    if "\0" in text:
        raise InputError("is not UTF-8 text. Save it as CSV (UTF-8), .npy or .mat.")
    separator, decimal, start, names, top = layout(text, header)
    frame = pd.read_csv(
        io.StringIO(text.split("\n", start)[-1]),
        delimiter=separator,
        decimal=decimal,
        header=None,
        names=range(max(map(len, top))),
        index_col=False if start + len(top) < LINES else None,
        skipinitialspace=True,
        skip_blank_lines=False,  # so that a row's index gives its line
        keep_default_na=False,
        na_values=[""],
        low_memory=False,
    )
    frame = frame.dropna(how="all").dropna(how="all", axis=1)
    whole_pairs = separator == "," and [kind.kind for kind in frame.dtypes] == ["i", "i"]
    may_be_one_column = whole_pairs and len(names or ()) < 2
    width = int(frame.columns[-1]) + 1
    if len(frame.columns) > 1 and not any(NUMBER.fullmatch(row[0]) for row in top if row):
        frame = frame.drop(columns=0, errors="ignore")  # labels, such as times of day
    if names is not None:
        if len(names) == width - 1:  # R leaves out the header of its row numbers
            names = ["", *names]
        elif names[0] == "#" and len(names) == width + 1:  # NumPy puts this before its header
            names = names[1:]
        names = [names[column] if column < len(names) else "" for column in map(int, frame.columns)]
        kept = [wanted(name) for name in names]
        if any(kept):
            frame, names = frame.loc[:, kept].copy(), list(compress(names, kept))
    _require_numbers(frame, start, decimal)
    may_be_header = names is None and header is None and counts_columns(top[0])
    return Numbers(_as_table(frame.to_numpy(float)), names, may_be_header, may_be_one_column)


def _require_numbers(frame: "pd.DataFrame", start: int, decimal: str) -> None:
    """Name the first cell that is no finite number, and give numbers that were read as text a decimal point."""
    for column in frame:
        cells = frame[column]
        if cells.dtype.kind in "iuf":
            wrong = ~np.isfinite(cells)
        else:
            wrong = ~cells.astype(str).str.strip().str.fullmatch(
                NUMBER.pattern.replace(".,", decimal), case=False
            )
            frame[column] = cells.astype(str).str.replace(",", ".")
        for line, cell in cells[wrong].head(1).items():
            found = "no value" if cell != cell else f"{cell!r:.40}, which is not a plain finite number,"
            raise InputError(
                f"has {found} in line {start + int(str(line)) + 1}, column {int(str(column)) + 1}."
            )
