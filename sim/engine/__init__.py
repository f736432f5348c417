"""The SimPy engine. A `World` advances a slot at a time, and returns the records of the slots that closed."""

from sim.engine.ledger import SlotRecord
from sim.engine.world import Processes, World

__all__ = ["Processes", "SlotRecord", "World"]
