"""Positions: a row per node."""

from dataclasses import dataclass

import numpy as np

from sim.arrays import Floats
from sim.errors import InputError
from sim.scenario.file_keys import PositionsFile
from sim.scenario.readers.columns import LabelledSheet
from sim.scenario.readers.ids import Ids, node_quantity, read_ids
from sim.scenario.readers.origin import Origin
from sim.scenario.readers.points import POINT, read_points
from sim.scenario.readers.sheet import Sheet, counts_up


@dataclass(frozen=True)
class Positions:
    point_m: Floats
    ids: Ids | None
    table: LabelledSheet


def read_positions(sheet: Sheet, file: PositionsFile, noun: str, origin: Origin) -> Positions:
    """Without a header, two or three columns are x, y and z."""
    node, width = node_quantity(noun), len(sheet.names)
    plain = not sheet.has_header and width in (2, 3)
    default = dict(zip("xyz", range(1, width + 1), strict=False)) if plain else {}
    if default and not file.columns and width == 3 and len(sheet.cells) > 2 and counts_up(sheet.floats(0)):
        raise InputError(
            "has no header, and its first column may be x or the nodes' numbers. Say which: "
            "{ file = …, columns = { x_m = 2, y_m = 3 } }, or x_m = 1, y_m = 2 and z_m = 3."
        )
    table = LabelledSheet(sheet, file.columns or default, [node, *POINT])
    point_m, ids = read_points(table, origin, file.ground_m, airborne=noun == "UAV"), read_ids(table, node)
    if ids and len(ids.names) < len(point_m):
        twice = ids.names[np.bincount(ids.of_row).argmax()]
        raise InputError(
            f"has several rows for {noun} {twice:.40}. Keep one, or if it moves, give the file as "
            f"{noun.lower()}s.motion.track."
        )
    return Positions(point_m, ids, table)
