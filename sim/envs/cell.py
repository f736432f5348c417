"""One cell as an agent."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from sim.arrays import Floats
from sim.control import CellController, CellObservation, SwarmController
from sim.engine import World, outcomes
from sim.envs.episodes import Episodes, Vector, features, unit_interval
from sim.errors import InputError
from sim.plugins.catalogue import Named
from sim.scenario import Scenario, Source, load


def cell_features(seen: CellObservation | None, scenario: Scenario) -> Vector:
    """For each of the scenario's devices: ln(1 + SNR), its local rate in the uplink's units, and its weight.

    Weights are relative to the cell's highest. A device outside the cell has zeros, as all do for `None`.
    """
    assert scenario.devices
    table = np.zeros((3, scenario.devices.count))
    if seen:
        weight = seen.weight / (seen.weight.max() or 1.0)
        table[:, seen.device] = np.log1p(seen.snr), seen.local_bps / seen.bps_per_nat, weight
    return features(table)


def offloaded_from(action: Any, seen: CellObservation, scenario: Scenario, partial: bool = False) -> Floats:
    """A member uploads where the action is above 0 or, if `partial`, offloads the share (action + 1)/2."""
    assert scenario.devices
    share = unit_interval(action, scenario.devices.count)[seen.device]
    return share if partial else (share > 0.5).astype(float)


class CellEnv(Episodes):
    """An agent chooses the modes in the cell of `uav`, which get the best time shares.

    The reward is the cell's weighted rate in Mbit/s. `others` decide for the other cells and the swarm, if not
    the scenario's own controllers.
    """

    def __init__(
        self,
        scenario: Source,
        overrides: Iterable[str] = (),
        *,
        uav: int = 0,
        partial: bool = False,
        others: Named | Iterable[Named] = (),
    ) -> None:
        scenario = load(scenario, overrides)
        super().__init__(scenario, "cell", others, one_slot=not scenario.changing)
        if uav not in range(scenario.uavs.count):
            raise InputError(f"uav is {uav}, but the UAVs are numbered 0 to {scenario.uavs.count - 1}.")
        assert scenario.devices
        self._uav, self._partial = uav, partial
        self._set_spaces(scenario.devices.count)

    def step(self, action: Vector) -> tuple[Vector, float, bool, bool, dict[str, Any]]:
        self._require_playing()
        world, account = self.world, self.world.account
        cells, swarm = self._partners.get("cell"), self._partners.get("swarm")
        assert isinstance(cells, CellController | None) and isinstance(swarm, SwarmController | None)
        decisions = [
            cells.decide(seen)
            if cells and seen.uav != self._uav
            else offloaded_from(action, seen, self.scenario, self._partial)
            for seen in world.cells_seen
        ]
        closed = world.advance(
            swarm.decide(world.swarm_seen) if swarm and world.swarm_seen else None, decisions
        )
        if swarm:
            for outcome in outcomes(closed, self.scenario):
                swarm.review(outcome)
        assert account.cells
        bits = (account.cells.weight * account.cells.bits)[account.cells.uav == self._uav].sum()
        return (
            self._features(world),
            float(bits) / self.scenario.slot_s / 1e6,
            *self._ending(),
            {"slot": world.slot},
        )

    def _features(self, world: World) -> Vector:
        return cell_features(
            next((seen for seen in world.cells_seen if seen.uav == self._uav), None), self.scenario
        )
