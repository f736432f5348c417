"""Where the numbers of a CSV begin, and how they are written, judged from its first lines."""

import csv
import io
import re
from itertools import islice, zip_longest
from typing import NamedTuple

from sim.errors import InputError

LINES = 100
NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?", re.IGNORECASE)
FAULT = re.compile(
    r"#[a-z/0]+[!?]|#?n/?a|[-+]?(nan|inf)|null|none|\?+|[-+]?\d[\d.,'\s]*[ol]?\d*", re.IGNORECASE
)
"""What stands where a number was meant. A row with one is data to be refused, and never a header."""
UNIT = re.compile(
    r"[(\[]?(-|[kmc]?m|m?s|sec|min|h|ft|dbm?|[kmg]?(b|bits?|bytes?)|linear)[)\]]?", re.IGNORECASE
)

Row = list[str]


class Layout(NamedTuple):
    separator: str
    decimal: str
    start: int
    """The line of the first row of data, from 0."""
    names: Row | None
    """In lower case, each with its unit in brackets if a row of units follows the header."""
    rows: list[Row]
    """The first rows of data."""


def layout(text: str, header: bool | None) -> Layout:
    """`header` says whether the first row of numbers is a header."""
    readings = {mark: _first_rows(text, mark) for mark in ",;\t| "}
    separator = max(readings, key=lambda mark: _numeric_length(readings[mark]))
    rows = readings[separator]
    start, above = _find_start(rows)
    if header and not above:
        start, above = start + 1, [rows[start]]

    commas = r'"[-+]?\d*,\d[^"]*"' if separator == "," else r"\d,\d"
    decimals = " ".join(re.findall(rf"{commas}\w*", text.split("\n", start)[-1][: 2**22]))
    if decimals and separator != ";" and not re.search(r",(?!\d{3}(?!\w))|\b0,", decimals):
        raise InputError(
            "has commas that may mark decimals or thousands. Write decimal points, and no thousands."
        )
    return Layout(separator, "," if decimals else ".", start, _names(above, rows[start:]), rows[start:])


def counts_columns(row: Row) -> bool:
    """Whether a row reads 0, 1, 2, … or 1, 2, 3, …, as the header of unnamed columns does."""
    return any(row == [str(first + index) for index in range(len(row))] for first in (0, 1)) and bool(row)


def _first_rows(text: str, separator: str) -> list[Row]:
    lines = islice(io.StringIO(text[: 2**22]), LINES)
    csv.field_size_limit(max(csv.field_size_limit(), 2**22))  # under a wrong separator, a row is one field
    return [
        list(map(str.strip, row)) for row in csv.reader(lines, delimiter=separator, skipinitialspace=True)
    ]


def _numeric_length(rows: list[Row]) -> int:
    """How much of the text reads as numbers. The right separator makes the most of it do so."""
    return sum(len(cell) + 1 for row in rows for cell in row if NUMBER.fullmatch(cell))


def _find_start(rows: list[Row]) -> tuple[int, list[Row]]:
    """The first row of data, and the rows above it that are wide enough for a header."""
    filled = {line: row for line, row in enumerate(rows) if any(row)}
    numeric = [line for line, row in filled.items() if _numbers(row) and not _is_numbered_header(row)]
    if not numeric:
        raise InputError(f"has no row of numbers in its first {LINES} lines.")
    # A title may hold a number too, but not first and not several.
    start = next(
        (at for at in numeric if _numbers(rows[at]) > 1 or NUMBER.fullmatch(rows[at][0])), numeric[0]
    )
    width = sum(map(bool, rows[start]))
    above = [
        line
        for line, row in filled.items()
        if line < start and (sum(map(bool, row)) > 1 or len(row) == 1 or _is_spoilt(row))
    ]
    while above:
        row = rows[above[-1]]
        as_wide = sum(map(bool, row)) == width and not _is_numbered_header(row)
        blanks = len(set(row)) == 1 < len(row) and len(above) > 1 and not _is_units(row)  # such as -,-,-
        if not (_is_spoilt(row) or (as_wide and (_numbers(row) or blanks))):
            break
        start = above.pop()
    return start, [rows[line] for line in above if len(rows[line]) + 1 >= width]


def _names(above: list[Row], data: list[Row]) -> Row | None:
    if not above or not data:
        return None
    names, units = (above[-2], above[-1]) if len(above) > 1 and _is_units(above[-1]) else (above[-1], [])
    pairs = zip_longest(names, (unit.strip("()[]-") for unit in units), fillvalue="")
    return [(f"{name} ({unit})" if unit else name).lower() for name, unit in pairs]


def _numbers(row: Row) -> int:
    return sum(bool(NUMBER.fullmatch(cell)) for cell in row)


def _is_spoilt(row: Row) -> bool:
    return any(FAULT.fullmatch(cell) and not NUMBER.fullmatch(cell) for cell in row)


def _is_units(row: Row) -> bool:
    return all(UNIT.fullmatch(cell) for cell in row if cell) and bool(set(row) - {"", "-"})


def _is_numbered_header(row: Row) -> bool:
    return counts_columns(row[1:]) and not re.search(r"\d", row[0]) and not _is_spoilt(row)
