"""XML, read as a stream. It can neither name other files nor define entities that expand."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sim.errors import InputError
from sim.scenario.readers.fcd import read_fcd
from sim.scenario.readers.gpx import read_gpx
from sim.scenario.readers.sheet import Sheet


def read_xml(path: Path) -> Sheet:
    from lxml import etree

    try:
        with path.open("rb") as file:
            _, root = next(etree.iterparse(file, ("start",), resolve_entities=False))
        if root.getroottree().docinfo.doctype:
            raise InputError("has a DOCTYPE, which could read other files or expand without end. Remove it.")
        match root.tag.rpartition("}")[2]:
            case "gpx":
                return read_gpx(_elements(path, "trk", "trkpt", "rtept", "wpt"))
            case "fcd-export":
                return read_fcd(_elements(path, "timestep"))
            case other:
                raise InputError(f"is XML of the kind <{other:.40}>. Give GPX, or SUMO's --fcd-output.")
    except etree.XMLSyntaxError as error:
        raise InputError(f"is not well-formed XML: {error.msg}.") from None


def _elements(path: Path, *names: str) -> Iterator[Any]:
    """Each element with one of these names, in any namespace, as it ends. It is then dropped from memory."""
    from lxml import etree

    with path.open("rb") as file:
        tags = [f"{{*}}{name}" for name in names]
        for _, element in etree.iterparse(file, tag=tags, resolve_entities=False):
            yield element
            element.clear()
            while element.getprevious() is not None:
                del element.getparent()[0]
