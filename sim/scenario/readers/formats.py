"""From a file of any format to a `Sheet`."""

import os
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.recfunctions import structured_to_unstructured

from sim.errors import InputError, suggestion
from sim.scenario import limits
from sim.scenario.readers.delimited import read_delimited
from sim.scenario.readers.mission import Mission
from sim.scenario.readers.ns2 import read_ns2
from sim.scenario.readers.plan import read_plan
from sim.scenario.readers.sheet import Sheet
from sim.scenario.readers.waypoints import read_waypoints
from sim.scenario.readers.xml import read_xml


def checked_file(path: Path, most_bytes: int) -> Path:
    if not os.path.isfile(path):  # noqa: PTH113, as Path.is_file raises on a name that is too long
        raise InputError(f"there is no file {path}. Paths start beside the scenario or, for --set, here.")
    if path.stat().st_size > most_bytes:
        raise InputError(f"{path.name} is larger than the limit of {most_bytes >> 20} MiB.")
    return path


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Put the file's name before whatever goes wrong with it."""
    checked_file(path, limits.TRACE_BYTES)
    try:
        with np.errstate(all="ignore"):  # what overflows is refused by its range
            yield
    except InputError as error:
        raise InputError(f"{path.name} {error}") from None
    except Exception as error:  # each library has many ways of saying that a file is damaged
        raise InputError(f"{path.name} cannot be read: {str(error).strip().rstrip('.'):.300}.") from None


def read_file(path: Path, variable: str | None, **layout: Any) -> Sheet | Mission:
    """Binary files and XML are known by their suffix. The formats of text have none that all tools agree on."""
    match path.suffix.lower():
        case ".npy":
            return _from_array(np.lib.format.open_memmap(path, mode="r"))
        case ".mat":
            return _from_array(_read_mat(path, variable))
        case ".xlsx":
            return read_delimited(_workbook_text(path, variable), **layout)
        case ".xml" | ".gpx":
            return read_xml(path)
    text = _text(path)
    top = text[:100_000].lstrip()
    if top.startswith("{") or path.suffix.lower() == ".plan":
        return read_plan(text)
    if "QGC WPL" in top.upper():
        return read_waypoints(text)
    if "$node_(" in top:
        return read_ns2(text)
    if top.startswith(("<?xml", "<gpx", "<fcd-export", "<kml")):
        raise InputError("is XML. If it is GPX or SUMO's FCD, end its name in .gpx or .xml.")
    return read_delimited(text, **layout)


def read_sheet(path: Path, variable: str | None, **layout: Any) -> Sheet:
    """`layout` is for `read_delimited`."""
    sheet = read_file(path, variable, **layout)
    if isinstance(sheet, Mission):
        raise InputError("is a mission. Give it as uavs.motion.track.")
    return sheet


def _text(path: Path) -> str:
    from charset_normalizer import from_path

    # Latin-1 stands for every code page: they all write digits and separators alike.
    text = str(from_path(path, cp_isolation=["utf_8", "utf_16", "latin_1"], threshold=np.inf).best())
    if "\0" in text:
        raise InputError("is not text. Unpack it, or save it as CSV, .xlsx, .npy or .mat.")
    return text


def _workbook_text(path: Path, name: str | None) -> str:
    import pandas as pd

    with zipfile.ZipFile(path) as workbook:
        limits.check_unpacked(sum(part.file_size for part in workbook.infolist()))
    cells = pd.read_excel(path, name or 0, header=None, dtype=object, keep_default_na=False)
    return cells.to_csv(sep="\t", header=False, index=False, na_rep="#N/A")  # pandas reads errors as NaN


def _read_mat(path: Path, variable: str | None) -> Any:
    from scipy.io import loadmat, whosmat

    try:
        shapes = {name: shape for name, shape, _ in whosmat(path)}
    except NotImplementedError:
        raise InputError("is a MATLAB v7.3 file. Save it again with save(file, '-v7'), or as CSV.") from None
    found = [name for name in shapes if variable is None or name.lower() == variable.lower()]
    if variable in shapes:
        found = [variable]
    if len(found) != 1:
        fault = 'needs variable = "name"' if variable is None else f"has no variable {variable}"
        raise InputError(f"{fault}. {suggestion(variable or '', shapes)}")
    limits.check_cells(np.prod(shapes[found[0]], dtype=float))
    return loadmat(path, variable_names=found)[found[0]]


def _from_array(array: Any) -> Sheet:
    """The fields of a structured array are the names of its columns."""
    names = [name.lower() for name in array.dtype.names or ()]
    limits.check_cells(array.size * max(len(names), 1))
    array = structured_to_unstructured(array) if names else array
    if array.dtype.kind not in "iuf" or array.ndim not in (1, 2) or not array.size:
        raise InputError(f"holds {array.dtype} values of shape {array.shape}, not a table of real numbers.")
    values = np.array(array, float).reshape(len(array), -1)
    return Sheet(names or [""] * values.shape[1], values)
