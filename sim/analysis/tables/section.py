"""A titled table as text, the same in every output."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from numbers import Integral, Real
from typing import NamedTuple

import pandas as pd

from sim.analysis.reading.run import printable

UNDEFINED = "n/a"


@dataclass(frozen=True)
class Rounded:
    """A cell with a mean and the half-width of its interval, both in the unit of its column."""

    mean: float
    ci: float
    text: str
    best: bool = False
    passed_over: bool = False
    """It is better than the best, but was bought by missing the limit."""

    def __str__(self) -> str:
        return self.text

    @property
    def value_text(self) -> str:
        return re.sub(r" ± [\d.]+", "", self.text)


class Section(NamedTuple):
    """A table with its title and a sentence that says how to read it."""

    title: str
    sentence: str
    table: pd.DataFrame

    @property
    def headings(self) -> list[str]:
        return [printable(str(column)) for column in self.table.columns]

    @property
    def rows(self) -> list[list[str]]:
        return [[_cell(value) for value in row] for row in self.table.itertuples(index=False)]

    @property
    def best(self) -> list[list[bool]]:
        """Which cells hold the best value of their column and world."""
        rows = self.table.itertuples(index=False)
        return [[isinstance(value, Rounded) and value.best for value in row] for row in rows]

    @property
    def numeric(self) -> list[bool]:
        """Which columns hold quantities, and so are set flush right."""
        columns = zip(*self.rows, strict=True) if len(self.table) else [()] * len(self.headings)
        return [
            all(cell == UNDEFINED or cell.lstrip("+-<>(")[:1].isdigit() for cell in cells)
            for cells in columns
        ]


def number(value: float, digits: int = 4) -> str:
    """So many significant digits, but every digit before the point, and two of a tiny value."""
    if not math.isfinite(value):
        return UNDEFINED
    if abs(value) >= 10**digits - 0.5:
        return f"{value:.0f}"
    return f"{value + 0.0:.{2 if abs(value) < 1e-4 else digits}g}"  # adding 0.0 drops the sign of -0.0


def slug(text: str) -> str:
    """A name that every file system, URL, `\\label` and `\\includegraphics` accepts."""
    letters = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode().lower()
    return re.sub(r"[^a-z0-9_]+", "-", letters)[:80].strip("-")


def unique_slugs(texts: Iterable[str]) -> Iterator[str]:
    """A repeated one gets a number, after two hyphens that no slug has."""
    uses: Counter[str] = Counter()
    for name in map(slug, texts):
        uses[name] += 1
        yield name if uses[name] == 1 else f"{name}--{uses[name]}"


def _cell(value: object) -> str:
    if isinstance(value, Real) and not isinstance(value, Integral):
        return number(float(value))
    return UNDEFINED if value is None or value is pd.NA else printable(str(value))
