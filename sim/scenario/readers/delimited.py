"""Text with a row on each line, as people and spreadsheets save it: titles, a header, units, and then numbers."""

import csv
import io
import re
from array import array
from collections.abc import Iterator
from itertools import islice, zip_longest
from math import nan

import numpy as np

from sim.errors import InputError
from sim.scenario import limits
from sim.scenario.readers.sheet import Sheet

HEAD_ROWS, HEAD_CHARACTERS = 1000, 2**22
"""How much of a file its layout is judged from."""
NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?", re.IGNORECASE)
SPOILT = re.compile(r"#\S+[!?]|#?n/?a|-?(nan|inf)|null|none|\?+|[-+]?\d[\d.,'\s]*[ol]?\d*", re.IGNORECASE)
"""What stands where a number was meant. A row with one is data to be refused, and never a header."""
UNIT = re.compile(
    r"[(\[].*|([kmc]?m|met(re|er)s?|m?s|sec(ond)?s?|min|h|ft|deg\w*|°|dbm?|[kmg]?(b|bits?|bytes?|bps))(/\w+)?"
    r"|linear|ratio|#|id|index|slots?",
    re.IGNORECASE,
)

Row = list[str]


def read_delimited(text: str, header: bool | None) -> Sheet:
    """`header` says whether the first row of numbers is a header."""
    csv.field_size_limit(
        max(csv.field_size_limit(), HEAD_CHARACTERS)
    )  # a wrong separator makes a row one cell
    heads = {
        mark: [row for _, row in islice(_rows(text[:HEAD_CHARACTERS], mark), HEAD_ROWS)] for mark in ",;\t| "
    }
    # The right separator makes the most of the text read as numbers.
    separator = max(
        heads, key=lambda mark: sum(len(cell) + 1 for row in heads[mark] for cell in _numbers(row))
    )
    head = heads[separator]
    start = _first_data_row(head)
    names = _names(head[:start], head[start])
    if header and not names and len(head) > start + 1:
        names, start = head[start], start + 1
    width = max(map(len, [names, *head[start:]]))
    marks = _decimal_marks(head[start:], separator)

    values = array("d")
    for line, row in islice(_rows(text, separator), start, None):
        if any(row[width:]):
            raise InputError(f"has more than {width} cells in line {line}. Give every row the same columns.")
        values.extend([_number(cell, marks) for cell in row[:width]] + [nan] * (width - len(row)))
        limits.check_unpacked(8 * len(values))

    def describe(row: int, column: int) -> str:
        line, cells = next(islice(_rows(text, separator), start + row, None))
        cell = "".join(cells[column : column + 1])
        return f"{repr(cell[:40]) if cell else 'no value'} in line {line}, column {column + 1}"

    return Sheet(
        np.reshape(values, (-1, width)),
        names + [""] * (width - len(names)),
        describe,
        may_start_with_header=header is None and not names and _counts(head[start]),
        may_be_one_column=len(names) < 2
        and all(re.fullmatch(r"\d+,\d+", separator.join(row)) for row in head[start:]),
    )


def _rows(text: str, separator: str) -> Iterator[tuple[int, Row]]:
    """The rows that are not empty, each with its line."""
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
    for cells in reader:
        if any(row := [cell.strip() for cell in cells]):
            yield reader.line_num, row


def _first_data_row(head: list[Row]) -> int:
    numeric = [at for at, row in enumerate(head) if _numbers(row) and not _is_numbered_header(row)]
    if not numeric:
        raise InputError(f"has no row of numbers in its first {HEAD_ROWS} rows.")
    # A title may hold a number too, but not first and not several.
    start = next((at for at in numeric if _numbers(head[at][:1]) or len(_numbers(head[at])) > 1), numeric[0])
    while start:  # a faulty first row must not pass for the header
        row = head[start - 1]
        blanks = start > 1 and len(set(row)) == 1 < len(row) and not _is_units(row)  # such as -,-,-
        as_wide = len(_filled(row)) == len(_filled(head[start]))
        if not (_is_spoilt(row) or (as_wide and (blanks or start - 1 in numeric))):
            break
        start -= 1
    return start


def _names(above: list[Row], first: Row) -> Row:
    """The header, which is the last row above the numbers that is no title. A row of units is joined to it."""
    rows = [row for row in above if len(row) + 1 >= len(first) and (len(_filled(row)) > 1 or len(row) == 1)]
    units = above[-1] if rows and rows[0] is not above[-1] and _is_units(above[-1]) else []
    names = next((row for row in reversed(rows) if row is not units), [])
    names = [f"{name} {unit}".strip(" -").lower() for name, unit in zip_longest(names, units, fillvalue="")]
    if len(names) + 1 == len(first) and first[-1] and names:  # R leaves out the header of its row numbers
        return ["", *names]
    return names[1:] if names[:1] == ["#"] and len(names) > len(first) else names  # as NumPy writes a header


def _decimal_marks(rows: list[Row], separator: str) -> dict[int, int]:
    """How to translate a cell for `float`. Beside decimal commas, a point marks thousands and so is refused."""
    commas = [cell for row in rows for cell in _numbers(row) if "," in cell]
    if commas and separator != ";" and all(re.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}", cell) for cell in commas):
        raise InputError(
            "has commas that may mark decimals or thousands. Write decimal points, and no thousands."
        )
    return str.maketrans(",.", ".,") if commas else {}


def _number(cell: str, marks: dict[int, int]) -> float:
    try:
        return float(cell.translate(marks) if marks else cell)
    except ValueError:
        return nan


def _numbers(row: Row) -> Row:
    return list(filter(NUMBER.fullmatch, row))


def _filled(row: Row) -> Row:
    return list(filter(None, row))


def _counts(row: Row) -> bool:
    """Whether a row reads 0, 1, 2, … or 1, 2, 3, …, as the header of unnamed columns does."""
    return bool(row) and any(row == [str(first + at) for at in range(len(row))] for first in (0, 1))


def _is_numbered_header(row: Row) -> bool:
    return _counts(row[1:]) and not re.search(r"\d", row[0]) and not _is_spoilt(row)


def _is_spoilt(row: Row) -> bool:
    return any(SPOILT.fullmatch(cell) and not NUMBER.fullmatch(cell) for cell in row)


def _is_units(row: Row) -> bool:
    cells = [cell for cell in row if cell.strip("-")]
    return sum(bool(UNIT.fullmatch(cell)) for cell in cells) > len(cells) / 2
