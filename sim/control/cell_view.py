"""One cell as a learner sees it."""

from collections.abc import Sequence

import numpy as np

from sim.arrays import Floats
from sim.control.cell import CellObservation, CellOutcome
from sim.control.view import Features, View, unit_interval
from sim.errors import InputError
from sim.scenario import Scenario


class CellView(View):
    """The learner chooses the modes in the cell of `uav`, and earns its weighted rate in Mbit/s."""

    def __init__(self, scenario: Scenario, uav: int = 0, partial: bool = False) -> None:
        super().__init__(scenario)
        assert scenario.devices
        if uav not in range(scenario.uavs.count):
            raise InputError(f"uav is {uav}, but the UAVs are numbered 0 to {scenario.uavs.count - 1}.")
        self._uav, self._partial = uav, partial
        self.agents, self.action_shape = [f"cell_{uav}"], (1, scenario.devices.count)
        self.independent_slots, self.decides_all = not scenario.changing, scenario.uavs.count == 1

    def select(self, observations: Sequence[CellObservation]) -> CellObservation | None:
        return next((seen for seen in observations if seen.uav == self._uav), None)

    def features(self, seen: CellObservation | None) -> Features:
        """For each of the scenario's devices: ln(1 + SNR), its local rate in the uplink's units, and its weight.

        Weights are relative to the cell's highest. A device outside the cell has zeros, as all do for `None`.
        """
        table = np.zeros((3, *(seen.snr.shape[:-1] if seen else ()), self.action_shape[1]))
        if seen:
            weight = seen.weight / (seen.weight.max() or 1.0)
            of_members = np.log1p(seen.snr), seen.local_bps / seen.bps_per_nat, weight
            for row, values in zip(table, of_members, strict=True):
                row[..., seen.device] = values
        return dict(zip(("snr", "local_rate", "weight"), table, strict=True))

    def decision(self, action: Floats, seen: CellObservation) -> Floats:
        """A member uploads where the action is above 0 or, if `partial`, offloads the share (action + 1)/2."""
        share: Floats = unit_interval(action)[..., 0, seen.device]
        return share if self._partial else (share > 0.5).astype(float)

    def reward(self, outcome: CellOutcome) -> Floats:
        return outcome.rate_bps[..., self._uav] / 1e6
