"""GPX. Each `<trk>` is a node. A file without one gives its waypoints or route, which serve as positions."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from sim.errors import InputError
from sim.scenario.readers.sheet import Sheet


def read_gpx(elements: Iterator[Any]) -> Sheet:
    sheet = Sheet.of_rows(
        ["time", "latitude", "longitude", "altitude", "node"], _rows(elements), heights_above="sea"
    )
    if not len(sheet.cells):
        raise InputError("has no <trkpt>, <rtept> or <wpt>. Export a track or waypoints.")
    if (tracked := sheet.cells[:, -1] != "").any():
        return sheet.where(tracked)
    return replace(sheet, names=sheet.names[:-1], cells=sheet.cells[:, :-1])


def _rows(elements: Iterator[Any]) -> Iterator[tuple[int, list[str]]]:
    track = 0
    for element in elements:
        if element.tag.endswith("trk"):
            track += 1
            continue
        inside = {str(child.tag).rpartition("}")[2]: (child.text or "").strip() for child in element}
        place = [element.get("lat", ""), element.get("lon", ""), inside.get("ele", "")]
        node = str(track) if element.tag.endswith("trkpt") else ""
        yield element.sourceline, [inside.get("time", ""), *place, node]
