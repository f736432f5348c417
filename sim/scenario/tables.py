"""The one reader of tables of numbers: CSV as people and spreadsheets save it, `.npy` and `.mat`."""

import csv
import io
import os
import re
from collections.abc import Callable
from itertools import compress, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from sim.arrays import Floats
from sim.errors import InputError, suggestion
from sim.scenario import limits

if TYPE_CHECKING:
    import pandas as pd

NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?", re.IGNORECASE)
PREAMBLE_LINES = 100


class Numbers(NamedTuple):
    values: Floats
    names: list[str] | None = None
    """The header in lower case, if there is one."""
    first_row_may_be_header: bool = False


def checked_file(path: Path, most_bytes: int) -> Path:
    if not os.path.isfile(path):  # noqa: PTH113, as Path.is_file raises on a name that is too long
        raise InputError(f"there is no file {path}. Paths are relative to the scenario file.")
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
    # The last row of numbers shows the separator, which a title or a header may not.
    sample = next((line for line in reversed(text[-(2**22) :].split("\n")) if re.search(r"\d", line)), "")
    separator = next((mark for mark in ";\t|," if mark in sample), " " if " " in sample.strip() else ",")
    options: dict[str, Any] = {"delimiter": separator, "skipinitialspace": True}
    top = [
        [cell.strip() for cell in row]
        for row in islice(csv.reader(io.StringIO(text), **options), PREAMBLE_LINES)
    ]
    start, names = _find_start(top, header)

    body = text.split("\n", start)[-1]
    decimal = "," if separator != "," and "," in body else "."
    if decimal == "," and separator != ";" and not re.search(r",(?!\d{3}(?!\w))|\b0,", body):
        raise InputError(
            "has commas that may mark decimals or thousands. Write decimal points, and no thousands."
        )
    frame = pd.read_csv(
        io.StringIO(body),
        header=None,
        names=range(max(map(len, top[start:]))),
        index_col=False if len(top) < PREAMBLE_LINES else None,
        decimal=decimal,
        skip_blank_lines=False,  # so that a row's index gives its line
        keep_default_na=False,
        na_values=[""],
        low_memory=False,
        **options,
    )
    frame = frame.dropna(how="all").dropna(how="all", axis=1)
    if names is not None:
        if len(names) == frame.columns[-1]:  # R leaves out the header of its row numbers
            names = ["", *names]
        elif names[0] == "#" and len(names) == frame.columns[-1] + 2:  # NumPy puts this before its header
            names = names[1:]
        names = [names[column] if column < len(names) else "" for column in map(int, frame.columns)]
        kept = [wanted(name) for name in names]
        if any(kept):
            frame, names = frame.loc[:, kept].copy(), list(compress(names, kept))
    _require_numbers(frame, start, decimal)
    unclear = names is None and header is None and _numbers_columns(top[start])
    return Numbers(_as_table(frame.to_numpy(float)), names, unclear)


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


def _find_start(rows: list[list[str]], header: bool | None) -> tuple[int, list[str] | None]:
    """The first row of data, and the header above it. Rows above that are titles."""
    names = None
    for index, row in enumerate(rows):
        cells = [cell for cell in row if cell]
        numbers = [
            cell for cell in cells if NUMBER.fullmatch(cell) or cell.lower().lstrip("+-") in ("nan", "inf")
        ]
        numbered = names is None and bool(row) and not NUMBER.fullmatch(row[0]) and _numbers_columns(row[1:])
        if numbers and not numbered and (len(numbers) > 1 or row[0] in numbers or numbers == cells):
            if not header or names is not None:
                return index, names if names and len(names) + 1 >= len(cells) else None
            header = False
        units = names is not None and len(set(names)) == len(row) > len(set(row))  # they repeat; names do not
        if not units and (len(cells) > 1 or len(row) == 1 == len(cells)):
            names = [cell.lower() for cell in row]
    raise InputError(f"has no row of numbers in its first {PREAMBLE_LINES} lines.")


def _numbers_columns(row: list[str]) -> bool:
    """Whether a row reads 0, 1, 2, … or 1, 2, 3, …, as the header of unnamed columns does."""
    return any(row == [str(first + index) for index in range(len(row))] for first in (0, 1)) and bool(row)
