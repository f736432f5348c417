"""Finds the column of a sheet that holds a quantity: by the scenario's `columns`, or else by its header."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from sim.arrays import Floats
from sim.errors import InputError, suggestion
from sim.scenario.readers.delimited import UNIT
from sim.scenario.readers.sheet import Sheet
from sim.scenario.readers.units import Unit


@dataclass(frozen=True, eq=False)
class Quantity:
    name: str
    headers: tuple[str, ...]
    """The words that a header may have before its unit. An earlier pattern is preferred."""
    units: tuple[Unit, ...] = ()
    needs_unit: bool = False
    """Otherwise a column without one is in SI."""
    other_names: tuple[str, ...] = ()

    @property
    def names(self) -> dict[str, Unit | None]:
        """Our names for its column."""
        bare: dict[str, Unit | None] = (
            {} if self.needs_unit else dict.fromkeys([self.name, *self.other_names])
        )
        return bare | {f"{self.name}_{unit.name}": unit for unit in self.units}


class Column(NamedTuple):
    at: int
    unit: Unit | None


class LabelledSheet:
    """A sheet whose columns are known by what they hold."""

    def __init__(self, sheet: Sheet, given: Mapping[str, Any], quantities: list[Quantity]) -> None:
        self.sheet = sheet
        self._words = [" ".join(re.findall(r"[^\W_]+|°", name)) for name in sheet.names]
        self._found: dict[Quantity, Column] = {}
        ours = {name: quantity for quantity in quantities for name in quantity.names}
        for name, theirs in given.items():
            if name not in ours:
                raise InputError(
                    f"is given columns.{name}, which is not a name of ours. {suggestion(name, ours)}"
                )
            if ours[name] in self._found:
                raise InputError(f"is given two columns for {ours[name].name}. Keep one.")
            self._found[ours[name]] = self._given(ours[name], name, locate(sheet, theirs))
        self.given = set(self._found)

    def find(self, quantity: Quantity) -> Column | None:
        if quantity in self._found:
            return self._found[quantity]
        for header in quantity.headers:
            matches = [
                Column(at, unit)
                for at in self.unused()
                for unit in quantity.names.values()
                if re.fullmatch(f"({header})" + (f"( ?({unit.words}))+" if unit else ""), self._words[at])
            ]
            if len({column.at for column in matches}) > 1:
                raise self.lacks(quantity, "several columns that may hold")
            if matches:
                self._found[quantity] = matches[0]
                break
        return self._found.get(quantity)

    def column(self, quantity: Quantity) -> Column:
        if not (column := self.find(quantity)):
            raise self.lacks(quantity)
        return column

    def numbers(self, quantity: Quantity) -> Floats:
        """In SI."""
        column = self.column(quantity)
        return self.sheet.numbers(column.at) * (column.unit.factor if column.unit else 1.0)

    def uses(self, quantity: Quantity) -> bool:
        return quantity in self._found

    def unused(self) -> list[int]:
        used = {column.at for column in self._found.values()}
        return [at for at in range(len(self._words)) if at not in used]

    def lacks(self, quantity: Quantity, fault: str = "no column that is known to hold") -> InputError:
        names = [name for name, unit in quantity.names.items() if unit] or [quantity.name]
        others = f", or {', '.join(names[1:])} for other units" if names[1:] else ""
        return InputError(
            f"has {fault} {quantity.name}. Name it: {{ file = …, columns = {{ {names[0]} = NAME or NUMBER }} }}"
            f"{others}. {_listed(self.sheet)}"
        )

    def summary(self) -> list[str]:
        """The columns that were read under another name than their own, and those that were not read."""
        theirs = [f"{name or at + 1!s:.40}" for at, name in enumerate(self.sheet.names)]
        renamed = [
            f"{theirs[at]} as {quantity.name}" + (f"_{unit.name}" if unit else "")
            for quantity, (at, unit) in self._found.items()
            if theirs[at] not in quantity.names
        ]
        unread = [theirs[at] for at in self.unused() if not self.sheet.is_empty(at).all()]
        lists = {"read": renamed, "did not read": unread}
        return [f"{verb} {', '.join(names):.200}" for verb, names in lists.items() if names]

    def _given(self, quantity: Quantity, name: str, at: int) -> Column:
        """A unit in the header counts where our name has none, and must agree with one that it has."""
        ours = quantity.names[name]
        stated = [unit for unit in quantity.units if re.fullmatch(f"(.* )?({unit.words})", self._words[at])]
        if ours and stated and ours not in stated:
            raise InputError(
                f"has the column {self.sheet.names[at]!r:.60}, whose unit is not that of {name}. "
                f"Call it {quantity.name}_{stated[0].name} in columns."
            )
        return Column(at, ours or next(iter(stated), None))


def locate(sheet: Sheet, theirs: Any) -> int:
    """The column that a user names, with or without its unit, or numbers from 1."""
    if isinstance(theirs, str):
        name = theirs.strip().lower()
        with_unit = re.compile(f"{re.escape(name)} ({UNIT.pattern})")
        found = [at for at, one in enumerate(sheet.names) if one == name]
        found = found or [at for at, one in enumerate(sheet.names) if with_unit.fullmatch(one)]
        if len(found) != 1:
            raise InputError(f"has {len(found) or 'no'} columns named {theirs!r:.60}. {_listed(sheet)}")
        return found[0]
    if type(theirs) is not int or not 1 <= theirs <= len(sheet.names):
        raise InputError(
            f"has no column {theirs!r:.60}. Give a name, or a number from 1 to {len(sheet.names)}."
        )
    return theirs - 1


def _listed(sheet: Sheet) -> str:
    if not any(sheet.names):
        return f"It has no header, and its columns are numbered 1 to {len(sheet.names)}."
    return f"Its columns are: {', '.join(sheet.names):.400}."
