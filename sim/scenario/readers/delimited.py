"""Text with a row on each line, as people and spreadsheets save it: titles, a header, units, and then numbers.

Libraries that sniff CSV dialects find the separator, but not the titles, the units or the decimal mark.
"""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice, zip_longest

from sim.errors import InputError
from sim.scenario import limits
from sim.scenario.readers.sheet import ROW_LABEL, Sheet

HEAD_ROWS, HEAD_SIZE = 1000, 2**22
"""The rows and characters that a file's layout is judged from."""
NUMBER = re.compile(r"[-+]?(\d++[.,]?\d*|[.,]\d+)(e[-+]?\d+)?")
SPLIT_DECIMAL = re.compile(r"\d+,\d+")
SPOILT = re.compile(r"#\S+[!?]|#?n/?a|-?(nan|inf)|null|none|\?+|[-+]?\d[\d.,'\s]*+[ol]?\d*")
"""What stands where a number was meant. A row with one is data to be refused, and never a header."""
UNIT = re.compile(
    r"([kmc]?m|met(re|er)s?|[mun]?s|sec(ond)?s?|min|h|ft|feet|utc|cycles|deg\w*|°|dbm?|[kmg]?(b|bits?|bytes?|bps))(/\w+)?"
    r"|[(\[].*|linear|ratio|#|id|index|slots?"
)

Row = list[str]


def read_delimited(text: str, header: bool | None = None, numbered: bool = False) -> Sheet:
    """`header` says whether the first row of numbers is a header, and `numbered` whether `slot,0,1` may be one."""
    text = text.replace("−", "-")
    csv.field_size_limit(max(csv.field_size_limit(), HEAD_SIZE))  # a wrong separator makes a row one cell
    top_text = text[:HEAD_SIZE].lower()
    heads = {mark: [row for _, row in islice(_rows(top_text, mark), HEAD_ROWS)] for mark in ",;\t| "}
    separator, head = max(heads.items(), key=lambda reading: _numeric_length(reading[1]))
    start = _first_data_row(head, numbered)
    names = _names(head[:start], head[start])
    if header and not names and len(head) > start + 1:
        names, start = head[start], start + 1
    top = head[start:]
    width = max(map(len, [names, *top]))
    limits.check_cells(width * max(text.count("\n"), text.count("\r")))

    commas = [cell for cell in _numbers(*top) if "," in cell]
    if commas and separator != ";" and all(re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", cell) for cell in commas):
        raise InputError("has commas that may mark decimals or thousands. Write decimal points only.")
    return Sheet.of_rows(
        names + [""] * (width - len(names)),
        _padded(islice(_rows(text, separator, strict=True), start, None), width),
        decimal_comma=bool(commas),
        may_start_with_header=header is None and not names and _counts(top[0]),
        may_be_one_column=len(names) < 2 and all(SPLIT_DECIMAL.fullmatch(separator.join(r)) for r in top),
    )


def _rows(text: str, separator: str, strict: bool = False) -> Iterator[tuple[int, Row]]:
    """The rows that are not empty, each with its line and without the empty cells at its end.

    Unless it is `strict`, a quote that is never closed swallows the rows after it.
    """
    lines = io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8")  # StringIO takes four bytes a character
    reader, line = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict), 0
    try:
        for cells in reader:
            line = reader.line_num
            if any(row := list(map(str.strip, cells))):
                while not row[-1]:
                    row.pop()
                yield line, row
    except csv.Error as error:
        raise InputError(f"has a stray quote or an endless cell in line {line + 1}: {error}.") from None


def _padded(rows: Iterator[tuple[int, Row]], width: int) -> Iterator[tuple[int, Row]]:
    for line, row in rows:
        if len(row) > width:
            raise InputError(f"has more than {width} cells in line {line}. Give every row the same columns.")
        yield line, row if len(row) == width else row + [""] * (width - len(row))


def _numeric_length(rows: list[Row]) -> int:
    """How much of the text is split into numbers. The right separator makes the most of it so."""
    return sum(len(cell) + 1 for row in rows if len(row) > 1 for cell in _numbers(row))


def _first_data_row(head: list[Row], numbered: bool) -> int:
    numeric = [
        at for at, row in enumerate(head) if _numbers(row) and not (numbered and _is_numbered_header(row))
    ]
    if not numeric:
        raise InputError(
            "has no row of numbers near its top. In a workbook, name its sheet: variable = NAME."
        )
    # A title may hold a number too, but not first and not several.
    start = next((at for at in numeric if _numbers(head[at][:1]) or len(_numbers(head[at])) > 1), numeric[0])
    for at in reversed(range(start)):  # a faulty first row must not pass for the header
        row = head[at]
        blanks = at > 0 and len(set(row)) == 1 < len(row) and not _is_units(row, head[at - 1])  # as x,x,x
        if not (_is_spoilt(row) or (len(row) == len(head[start]) and (blanks or at in numeric))):
            break
        start = at
    return start


def _names(above: list[Row], first: Row) -> Row:
    """The last row above the numbers, unless that is a title. A row of units is joined to the row above it."""
    has_units = len(above) > 1 and (_is_units(above[-1], above[-2]) or not "".join(above[-1]).strip("-"))
    units = above.pop() if has_units else []
    if not above or (len(above[-1]) == 1 < len(first) - 1 and not units):
        return []
    names = [f"{name} {unit}".strip(" -") for name, unit in zip_longest(above[-1], units, fillvalue="")]
    if len(names) + 1 == len(first) > 2 and _numbers(first[-1:]):  # R has no header for its row numbers
        return ["", *names]
    return names[1:] if names[0] == "#" and len(names) > len(first) else names  # as NumPy writes a header


def _numbers(*rows: Row) -> Row:
    return [cell for row in rows for cell in row if NUMBER.fullmatch(cell)]


def _counts(row: Row) -> bool:
    """Whether a row reads 0, 1, 2, … or 1, 2, 3, …, as the header of unnamed columns does."""
    return bool(row) and any(row == [str(first + at) for at in range(len(row))] for first in (0, 1))


def _is_numbered_header(row: Row) -> bool:
    return _counts(row[1:]) and not re.search(r"\d", row[0]) and not _is_spoilt(row)


def _is_spoilt(row: Row) -> bool:
    return any(SPOILT.fullmatch(cell) and not NUMBER.fullmatch(cell) for cell in row)


def _is_units(row: Row, names: Row) -> bool:
    """Dashes alone could be a slot without values, but that would have its number under a name such as `slot`."""
    known = [bool(UNIT.fullmatch(cell)) for cell in row if cell.strip("-")]
    return sum(known) > len(known) / 2 if known else bool(ROW_LABEL.fullmatch(names[0]))
