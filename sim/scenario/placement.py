"""The key `positions`, which draws the nodes' places or reads them from a file."""

from pathlib import Path
from typing import Any

import numpy as np

from sim.arrays import Floats
from sim.errors import InputError
from sim.scenario import limits
from sim.scenario.file_keys import PositionsFile, as_file, is_random
from sim.scenario.inputs import extent, node_range
from sim.scenario.nodes import Nodes
from sim.scenario.readers.formats import read_sheet, reading
from sim.scenario.readers.positions import read_positions
from sim.scenario.readers.sheet import Sheet
from sim.scenario.validation import validated


def positions_m(positions: str | PositionsFile, nodes: Nodes, altitude_m: Floats) -> Floats:
    """(count, 3) `altitude_m` serves where the file gives no heights."""
    if is_random(positions):
        return nodes.scatter(altitude_m)
    key, file = f"{nodes.table}.positions", as_file(positions, PositionsFile)
    with reading(path := nodes.folder / file.file):
        found = read_positions(_sheet(path, file), file, nodes.noun, nodes.inputs.origin)
        if (count := len(found.point_m)) != nodes.count:
            raise InputError(
                f"has {count:,} positions, but {nodes.table}.count is {nodes.count}. Set it to {count}, or remove it."
            )
        names = found.ids.names if found.ids else list(map(str, range(count)))
        numbers = nodes.numbered(names) if found.ids else np.arange(count)
    points_m = found.point_m[np.argsort(numbers)]
    points_m[:, 2] = np.where(np.isnan(points_m[:, 2]), altitude_m, points_m[:, 2])
    nodes.store(key, dict(zip(["x_m", "y_m", "z_m"], points_m.T, strict=True)))
    facts = [node_range(nodes.noun, names, numbers), extent(points_m)]
    nodes.note(key, path, found.table, facts, points_m)
    return points_m


def place_on_ground(
    listed_m: list[list[float]] | None, positions: str | PositionsFile | None, nodes: Nodes
) -> Floats:
    """(count, 3) Where the keys `positions_m` or `positions` put the nodes. With neither, they stand at random."""
    return nodes.place(listed_m or positions_m(positions or "random", nodes, np.zeros(nodes.count)))


def count_positions(data: dict[str, Any], folder: Path) -> None:
    """Give a table whose positions are in a file its default count, which other defaults depend on."""
    for name in ("uavs", "devices", "users", "stations"):
        table = data.get(name)
        given = table.get("positions") if isinstance(table, dict) and "count" not in table else None
        if isinstance(given, str | dict) and not is_random(given):
            keys = {"file": given} if isinstance(given, str) else given
            file = validated(PositionsFile, keys, f"{name}.positions")
            with reading(path := folder / file.file):
                data[name]["count"] = len(_sheet(path, file).cells)


def _sheet(path: Path, file: PositionsFile) -> Sheet:
    sheet = read_sheet(path, file.variable)
    if len(sheet.cells) > limits.DEVICES:
        raise InputError(f"has {len(sheet.cells):,} positions, and the limit is {limits.DEVICES:,}.")
    return sheet
