"""The ids that a file gives its nodes, which may be text or start anywhere."""

import re
from typing import NamedTuple

import numpy as np

from sim.arrays import Ints
from sim.errors import InputError, suggestion
from sim.scenario.readers.columns import LabelledSheet, Quantity

NODE_WORDS = ("node", "uav", "device", "user", "station", "vehicle", "drone")


class Ids(NamedTuple):
    names: list[str]
    """Each id once."""
    of_row: Ints
    """Each row's place in `names`."""


def node_quantity(noun: str, bare_id: bool = True) -> Quantity:
    """Its column is called after the kind of node, or `node`. Beside such a column, an `id` numbers the rows."""
    headers = [f"({words})( ?(id|index|name|no))*" for words in (noun.lower(), "|".join(NODE_WORDS))]
    if bare_id:
        headers.append("id( id| index)*")
    return Quantity(noun.lower(), tuple(headers), other_names=(*NODE_WORDS, "id"))


def read_ids(table: LabelledSheet, quantity: Quantity) -> Ids | None:
    if not (column := table.find(quantity)):
        return None
    cells = table.sheet.cells[:, column.at]
    spellings: dict[object, int] = {}
    names: dict[str, int] = {}
    table.sheet.refuse(table.sheet.is_empty(column.at), column.at, f"Give every row its {quantity.name}.")
    rows = np.fromiter((spellings.setdefault(cell, len(spellings)) for cell in cells.tolist()), np.int64)
    places = [names.setdefault(_plain(str(cell)), len(names)) for cell in spellings]
    return Ids(list(names), np.array(places)[rows])


def number_nodes(names: list[str], count: int, noun: str, known: dict[str, int]) -> Ints:
    """Each id's node. `known` has the ids of earlier files for these nodes, and gains the new ones.

    Ids such as 3 or n3 are the nodes' own numbers if all of them can be. Otherwise they are numbered in order.
    """
    shared = known if known.keys() & names else {}
    ordered = sorted({*names, *shared}, key=_natural_order)
    if len(shared) == count and (strangers := [name for name in ordered if name not in shared]):
        raise InputError(
            f"names the {noun} {strangers[0]:.40}, who is not among the {count:,} that another file of this scenario "
            f"names. {suggestion(strangers[0], shared):.200}"
        )
    if len(ordered) > count:
        together = " together with another file" if len(ordered) > len(names) else ""
        raise InputError(
            f"names {len(ordered):,} {noun}s{together}, from {ordered[0]:.40} to {ordered[-1]:.40}, but "
            f"{noun.lower()}s.count is {count}. Set it to {len(ordered)}."
        )
    numbers = _own_numbers(ordered, count)
    if not numbers or not shared.items() <= numbers.items():
        free = sorted(set(range(count)) - set(shared.values()))
        numbers = shared | dict(zip([name for name in ordered if name not in shared], free, strict=False))
    known |= numbers
    return np.array([numbers[name] for name in names])


def _plain(cell: str) -> str:
    """3, 03 and 3.0 are one id. 3.1 and 3.10, as SUMO names a flow's vehicles, are two."""
    whole = re.fullmatch(r"0*(\d+?)([.,]0*)?", cell[:100])
    if not whole and re.fullmatch(r"\d\.\d+e\+0\d", cell) and float(cell).is_integer():  # as NumPy saves it
        return str(int(float(cell)))
    return whole[1] if whole else cell


def _own_numbers(names: list[str], count: int) -> dict[str, int]:
    parts = [match for name in names if (match := re.fullmatch(r"([^\d-]*|\D+-)(\d{1,9})", name))]
    numbers = {part[0]: int(part[2]) for part in parts if part[1] == parts[0][1] and int(part[2]) < count}
    return numbers if len(set(numbers.values())) == len(names) else {}


def _natural_order(name: str) -> tuple[str, str]:
    """n2 comes before n10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name), name
