"""The swarm as one agent."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from sim.arrays import Floats
from sim.control import CellController, Outcome, SwarmObservation
from sim.control.training import delay_s, slots_are_independent
from sim.engine import World, outcomes
from sim.envs.episodes import Episodes, Vector, features, unit_interval
from sim.physics.swarm import reward as paper_reward
from sim.plugins.catalogue import Named
from sim.scenario import Scenario, Source, load


def swarm_features(seen: SwarmObservation, scenario: Scenario) -> Vector:
    """Each UAV's task and backlog, in what an average CPU computes within the limit.

    A changing world adds who is alive, the share left of each battery, and who is in range of whom.
    """
    unit_bits = seen.cpu_bits_per_s.mean() * seen.latency_limit_s
    parts: list[Any] = [seen.task_bits / unit_bits, seen.backlog_bits / unit_bits]
    if scenario.changing:
        full_j = scenario.uavs.battery_j
        parts += [seen.alive, seen.alive if full_j is None else seen.battery_j / full_j, seen.in_range]
    return features(*parts)


def split_from(action: Any, seen: SwarmObservation) -> Floats:
    """Shares in proportion to action + 1 among the UAVs in range. A UAV that gives all −1 keeps its task."""
    count = len(seen.task_bits)
    weights = unit_interval(action, count**2).reshape(count, count) * seen.in_range
    weights += np.diag(~weights.any(axis=1))
    split: Floats = weights / weights.sum(axis=1, keepdims=True)
    return split


class SwarmEnv(Episodes):
    """One agent chooses the whole split. A step's reward is the sum over the slots that closed in it.

    `cells` is the cells' controller, if not the scenario's own. `reward` maps an `Outcome` to a number, and is
    the swarm paper's equation 25 by default.
    """

    def __init__(
        self,
        scenario: Source,
        overrides: Iterable[str] = (),
        *,
        cells: Named | None = None,
        reward: Callable[[Outcome], float] | None = None,
    ) -> None:
        scenario = load(scenario, overrides)
        partners = ["urm"] * bool(scenario.links) + ([] if cells is None else [cells])
        super().__init__(scenario, "swarm", partners, slots_are_independent(scenario))
        self._reward = reward or self._paper_reward
        self._set_spaces(scenario.uavs.count**2)

    def step(self, action: Vector) -> tuple[Vector, float, bool, bool, dict[str, Any]]:
        self._require_playing()
        world, cells = self.world, self._partners.get("cell")
        assert world.swarm_seen and isinstance(cells, CellController | None)
        decisions = list(map(cells.decide, world.cells_seen)) if cells else []
        closed = world.advance(split_from(action, world.swarm_seen), decisions)
        terminated, truncated = self._ending()
        if truncated or (terminated and not closed):
            closed, self._reusable = closed + world.drain(), False
        judged = [outcome for outcome in outcomes(closed, self.scenario) if outcome.task_bits]
        info = {
            "slot": world.slot,
            "closed_slots": [outcome.slot for outcome in judged],
            "energy_weighted_j": sum((outcome.energy_weighted_j for outcome in judged), 0.0),
            "violations": sum(outcome.violated for outcome in judged),
        }
        return self._features(world), sum(map(self._reward, judged), 0.0), terminated, truncated, info

    def _features(self, world: World) -> Vector:
        assert world.swarm_seen
        return swarm_features(world.swarm_seen, self.scenario)

    def _paper_reward(self, outcome: Outcome) -> float:
        limit_s, lost_share = self.scenario.tasks.limit_s, np.array(outcome.lost_bits / outcome.task_bits)
        late_s = delay_s(np.array(outcome.latency_s), lost_share, limit_s)
        return float(paper_reward(np.array(outcome.energy_weighted_j), late_s, limit_s))
