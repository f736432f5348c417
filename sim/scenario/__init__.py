"""The validated, immutable description of a world. Files have units; a `Scenario` is all SI."""

from sim.scenario.cell import Channel, Devices
from sim.scenario.events import Event, EventKind
from sim.scenario.files import Source, dump, load, shipped
from sim.scenario.model import Scenario
from sim.scenario.overrides import Overrides, override_pairs
from sim.scenario.swarm import Links, Tasks
from sim.scenario.uavs import Uavs

__all__ = [
    "Channel",
    "Devices",
    "Event",
    "EventKind",
    "Links",
    "Overrides",
    "Scenario",
    "Source",
    "Tasks",
    "Uavs",
    "dump",
    "load",
    "override_pairs",
    "shipped",
]
