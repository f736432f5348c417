"""The validated, immutable description of a world. Files have units; a `Scenario` is all SI."""

from sim.scenario.files import Source, dump, load, shipped
from sim.scenario.model import Scenario
from sim.scenario.overrides import Overrides, override_pairs

__all__ = ["Overrides", "Scenario", "Source", "dump", "load", "override_pairs", "shipped"]
