"""The swarm's environments, and the functions that turn an agent from them into a controller."""

from typing import Any

from sim.arrays import Floats
from sim.control import SwarmObservation
from sim.control.swarm_view import SwarmView, proportional_split
from sim.envs.parallel import TierParallelEnv
from sim.envs.single import TierEnv
from sim.envs.spaces import Vector, flat_features, shaped_action
from sim.plugins.catalogue import Named
from sim.scenario import Overrides, Scenario, Source


class SwarmEnv(TierEnv):
    """One agent chooses the whole split. `cells` is the cells' controller, if not the scenario's own."""

    def __init__(
        self, scenario: Source, overrides: Overrides = (), *, cells: Named | None = None, **named: Any
    ) -> None:
        if cells is not None:
            named["others"] = [f"cell={cells}" if isinstance(cells, str) else cells]
        super().__init__(scenario, overrides, tiers="swarm", **named)


class SwarmParallelEnv(TierParallelEnv):
    """`SwarmEnv`, whose arguments it takes, with each UAV choosing its own row of the split."""

    single = SwarmEnv


def swarm_features(seen: SwarmObservation, scenario: Scenario) -> Vector:
    """The environment's observation of a slot."""
    return flat_features([SwarmView(scenario).features(seen)])


def split_from(action: Any, seen: SwarmObservation) -> Floats:
    """The split that an action of the environment means."""
    return proportional_split(shaped_action(action, *seen.in_range.shape), seen)
