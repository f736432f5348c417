"""A cell's environment, and the functions that turn an agent from it into a controller."""

from typing import Any

from sim.arrays import Floats
from sim.control import CellObservation
from sim.control.cell_view import CellView
from sim.envs.single import TierEnv
from sim.envs.spaces import Vector, flat_features, shaped_action
from sim.scenario import Overrides, Scenario, Source


class CellEnv(TierEnv):
    """An agent chooses the modes in the cell of `uav`, which get the best time shares."""

    def __init__(
        self,
        scenario: Source,
        overrides: Overrides = (),
        *,
        uav: int = 0,
        partial: bool = False,
        **named: Any,
    ) -> None:
        view_options = {"uav": uav, "partial": partial}
        super().__init__(scenario, overrides, tiers="cell", view_options=view_options, **named)


def cell_features(seen: CellObservation | None, scenario: Scenario) -> Vector:
    """The environment's observation of a cell."""
    return flat_features([CellView(scenario).features(seen)])


def offloaded_from(action: Any, seen: CellObservation, scenario: Scenario, partial: bool = False) -> Floats:
    """The offloaded shares that an action of the environment means."""
    view = CellView(scenario, partial=partial)
    return view.decision(shaped_action(action, *view.action_shape), seen)
