"""Files of numbers. `formats` reads any of them into a `Sheet`, which `trace` and `track` then interpret."""

from sim.scenario.readers.formats import checked_file
from sim.scenario.readers.trace import read_trace
from sim.scenario.readers.track import read_track

__all__ = ["checked_file", "read_trace", "read_track"]
