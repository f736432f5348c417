"""The one step loop: observe, decide, act. Runs, `check`, training and the environments all go through it."""

import sys
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import is_dataclass, replace
from time import perf_counter
from typing import Any

import numpy as np

from sim.arrays import sealed
from sim.control import Controller
from sim.control.decisions import DecisionError
from sim.engine import SlotRecord, World
from sim.errors import RunError, users_code
from sim.scenario import Scenario
from sim.tiers import tiers_of

Decisions = Mapping[str, Sequence[Any]]
"""By tier, a decision for each of its observations."""


class Simulation:
    """A world, and by tier the controllers that make the decisions which are not handed in from outside."""

    def __init__(
        self,
        scenario: Scenario,
        controllers: Mapping[str, Controller] | None = None,
        episode: int = 0,
        *,
        bounds: bool = False,
        without: Collection[str] = (),
    ) -> None:
        """With `bounds`, each slot's record gets its exact optima. The tiers in `without` are left out."""
        self.scenario, self.controllers, self._bounds = scenario, dict(controllers or {}), bounds
        self.tiers = {name: tier for name, tier in tiers_of(scenario).items() if name not in without}
        self.world = World(scenario, {name: tier.processes for name, tier in self.tiers.items()}, episode)
        self.decisions: Decisions = {}
        """Those of the last step, as they were carried out."""
        self._played: list[SlotRecord] = []
        self._closed: list[SlotRecord] = []
        self._note_names: dict[str, set[str]] = {}

    @property
    def observations(self) -> dict[str, list[Any]]:
        """By tier, an observation for each decision that the next step needs."""
        return self.world.observations

    def step(self, outside: Decisions | None = None) -> list[SlotRecord]:
        """Play a slot, and return the slots that closed. A controller makes each decision that is absent or None."""
        record = self.world.record
        self.decisions = {name: self._decide(name, (outside or {}).get(name)) for name in self.tiers}
        for name, tier in self.tiers.items():
            if self._bounds and tier.bounds:
                record.bounds |= tier.bounds(self.observations[name], self.scenario)
        return self._review([record], self.world.advance(self.decisions))

    def finish(self) -> list[SlotRecord]:
        """Let the work that is left end, and return the slots that this closes."""
        return self._review([], self.world.drain())

    def run(self) -> Iterator[list[SlotRecord]]:
        """The slots that close during each slot of the scenario, and at last those that `finish` closes."""
        while self.world.slot < self.scenario.slots:
            yield self.step()
        yield self.finish()

    def outcomes(self, name: str) -> list[Any]:
        """A tier's outcomes that became known in the last `step` or `finish`."""
        tier = self.tiers[name]
        records = self._closed if tier.work_outlasts_slot else self._played
        return tier.outcomes(records, self.scenario) if records else []

    def _decide(self, name: str, given: Sequence[Any] | None) -> list[Any]:
        observations, controller = self.observations[name], self.controllers.get(name)
        record = self.world.record
        decisions, modules, taken_s = [], len(sys.modules), 0.0
        for seen, decision in zip(observations, given or [None] * len(observations), strict=True):
            asked = controller if decision is None else None
            if asked:
                shown = seen if _is_built_in(asked) else _own_copy(seen)
                started_s = perf_counter()
                decision = self._call(asked, asked.decide, shown)
                taken_s += perf_counter() - started_s
            try:
                decisions.append(self.tiers[name].check(decision, seen))
            except DecisionError as error:
                who = type(asked).__name__ if asked else f"the {name} tier"
                raise RunError(f"{who}, slot {record.slot}: {error}") from None
        # Slot 0 is not timed, nor one in which something was imported, since that is when solvers compile.
        if taken_s and record.slot and len(sys.modules) == modules:
            record.decision_s[name] = taken_s
        if controller and type(controller).notes is not Controller.notes:
            record.notes |= self._call(controller, self._notes, controller)
        return decisions

    def _review(self, played: list[SlotRecord], closed: list[SlotRecord]) -> list[SlotRecord]:
        self._played, self._closed = played, closed
        for name, controller in self.controllers.items():
            if controller.wants_outcomes():
                for outcome in self.outcomes(name):
                    self._call(controller, controller.review, outcome)
        return closed

    def _notes(self, controller: Controller) -> dict[str, float]:
        notes = {str(name): float(value) for name, value in controller.notes().items()}
        if notes.keys() != self._note_names.setdefault(controller.tier, set(notes)):
            raise ValueError(f"notes() gave {list(notes)}. Give the same names in every slot.")
        return notes

    def _call(self, controller: Controller, method: Callable[[Any], Any], argument: object) -> Any:
        if _is_built_in(controller):
            return method(argument)
        with users_code(f"{type(controller).__name__}, slot {self.world.slot}:"):
            return method(argument)


def _is_built_in(controller: Controller) -> bool:
    return type(controller).__module__.startswith("sim.")


def _own_copy(seen: Any) -> Any:
    """Read-only flags stop NumPy but not torch, so a user's code gets arrays that the world does not use."""
    if not is_dataclass(seen) or isinstance(seen, type):
        return seen
    arrays = {name: sealed(part) for name, part in vars(seen).items() if isinstance(part, np.ndarray)}
    return replace(seen, **arrays)
