"""The list of tiers. Each is observed, and acts, after those before it, which may feed it."""

from sim.errors import InputError
from sim.scenario import Scenario
from sim.tiers.cell import CELL
from sim.tiers.flight import FLIGHT
from sim.tiers.swarm import SWARM
from sim.tiers.tier import Tier
from sim.tiers.users import USERS

TIERS = [CELL, SWARM, USERS, FLIGHT]


def tiers_of(scenario: Scenario) -> dict[str, Tier]:
    """The tiers that a scenario has, by name."""
    if tiers := {tier.name: tier for tier in TIERS if tier.is_in(scenario)}:
        return tiers
    remedy = ", or ".join(f"{tier.needs} for the {tier.name} tier" for tier in TIERS)
    raise InputError(f"{scenario.name}: there is nothing to simulate. Add {remedy}.")


__all__ = ["TIERS", "Tier", "tiers_of"]
