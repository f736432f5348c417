"""The validated, immutable description of a world. Files have units; a `Scenario` is all SI."""

from sim.scenario.files import Source, dump, load, shipped
from sim.scenario.model import Scenario

__all__ = ["Scenario", "Source", "dump", "load", "shipped"]
