"""The SimPy engine. A `World` advances a slot at a time, and returns the accounts of the slots that closed."""

from sim.engine.ledger import Account
from sim.engine.measure import outcomes, tables
from sim.engine.world import World

__all__ = ["Account", "World", "outcomes", "tables"]
