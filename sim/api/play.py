"""The loop of a run: observe, decide, act."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from sim.arrays import sealed
from sim.control import CellController, CellObservation, Controller, SwarmController, SwarmObservation
from sim.control.checks import DecisionError
from sim.engine import Account, World, outcomes
from sim.errors import RunError
from sim.plugins.catalogue import users_code
from sim.plugins.choice import Choice

BOUNDS = ("energy_bound_j", "rate_best_bps", "rate_bound_bps")


def play(
    world: World, choices: Mapping[str, Choice], controllers: Mapping[str, Controller], bounds: bool = False
) -> Iterator[list[Account]]:
    """The slots that close during each slot of the scenario, and at last those that the drain closes."""
    swarm, cells = controllers.get("swarm"), controllers.get("cell")
    assert isinstance(swarm, SwarmController | None) and isinstance(cells, CellController | None)

    def ask(tier: str, method: Callable[..., Any], *arguments: object) -> Any:
        if choices[tier].entry.built_in:
            return method(*arguments)
        with users_code(f"{choices[tier].name}, slot {world.slot}:"):
            return method(*map(_own_copy, arguments))

    def reviewed(closed: list[Account]) -> list[Account]:
        if swarm and type(swarm).review is not SwarmController.review:
            for outcome in outcomes(closed, world.scenario):
                ask("swarm", swarm.review, outcome)
        return closed

    noting = {
        tier: _Notes(one) for tier, one in controllers.items() if type(one).notes is not Controller.notes
    }
    for _ in range(world.scenario.slots):
        decisions = [ask("cell", cells.decide, seen) for seen in world.cells_seen] if cells else []
        split = ask("swarm", swarm.decide, world.swarm_seen) if swarm else None
        for tier, notes in noting.items():
            world.account.notes |= ask(tier, notes.take)
        if bounds:
            world.account.notes |= _bounds(world)
        try:
            closed = world.advance(split, decisions)
        except DecisionError as error:
            raise RunError(f"{choices[error.tier].name}, {error}") from None
        yield reviewed(closed)
    yield reviewed(world.drain())


def _own_copy(shown: object) -> object:
    """Read-only flags stop NumPy but not torch, so a user's code gets arrays that the world does not use."""
    if not isinstance(shown, SwarmObservation | CellObservation):
        return shown
    arrays: dict[str, Any] = {
        name: sealed(value) for name, value in vars(shown).items() if isinstance(value, np.ndarray)
    }
    return replace(shown, **arrays)


class _Notes:
    """A controller's columns, which must be the same in every slot."""

    def __init__(self, controller: Controller) -> None:
        self._controller = controller
        self._names: list[str] | None = None

    def take(self) -> dict[str, float]:
        notes = {str(name): float(value) for name, value in self._controller.notes().items()}
        self._names = list(notes) if self._names is None else self._names
        if notes.keys() != set(self._names) or not notes.keys().isdisjoint(BOUNDS):
            raise ValueError(
                f"notes() gave {list(notes)}. Give the same names in every slot, and none of {BOUNDS}."
            )
        return notes


def _bounds(world: World) -> dict[str, float]:
    """The exact optima of the slot that is shown. The solvers are imported only by runs that use them."""
    found = {}
    if world.scenario.devices:
        from sim.optimum.modes import best_modes

        best = list(map(best_modes, world.cells_seen))
        found["rate_best_bps"] = sum((modes.rate_bps for modes in best), 0.0)
        found["rate_bound_bps"] = sum((modes.bound_bps for modes in best), 0.0)
    if (seen := world.swarm_seen) and world.scenario.queueing == "none":
        from sim.optimum.split import best_split

        found["energy_bound_j"] = best_split(seen, seen.task_bits, seen.latency_limit_s).bound_j
    return found
