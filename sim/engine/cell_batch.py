"""Single cells in which nothing but the fading changes, by the cell paper's equations."""

from dataclasses import replace

import numpy as np

from sim.arrays import Floats
from sim.control.cell import CellObservation, CellOutcome
from sim.engine.batch import Batch
from sim.physics import cell as physics
from sim.physics.channel import Geometry
from sim.scenario import Scenario


class CellBatch(Batch):
    """`slot`, `gain`, `local_bps` and `snr` have the leading axis. The worlds share the rest of an observation."""

    seen: CellObservation

    def __init__(self, scenario: Scenario, first: CellObservation, worlds: int | None, episode: int) -> None:
        super().__init__(scenario, first, worlds, episode)
        assert scenario.devices
        self._devices, self._rng = scenario.devices, scenario.rng("fading", episode)
        device = np.broadcast_to(first.device, (*self.slot.shape, len(first.device)))
        uav = np.zeros_like(device)
        device_m, uav_m = self._devices.position_m[device], scenario.uavs.position_m[uav]
        self._geometry = Geometry(device_m, uav_m, device, uav)
        self.seen = self._observe()

    @staticmethod
    def fits(scenario: Scenario) -> bool:
        """One UAV that hovers over all devices, and has nothing else to do."""
        alone = scenario.uavs.count == 1 and not (scenario.links or scenario.users or scenario.models)
        return alone and not scenario.changing and bool(scenario.devices and scenario.devices.range_m is None)

    def _observe(self) -> CellObservation:
        devices, channel = self._devices, self._devices.channel
        trace = channel.gain_trace
        gain = channel.model.gain(self._geometry, 0, self._rng) if trace is None else trace[self.slot]
        _, local_bps, snr = devices.powered(self.scenario.uavs.wpt_power_w, gain)
        seen: CellObservation = replace(self.first, slot=self.slot, gain=gain, local_bps=local_bps, snr=snr)
        return seen

    def _outcome(self, decision: Floats) -> CellOutcome:
        from sim.optimum.shares import best_time_shares  # numba is slow to import

        seen, rate_bps = self.seen, np.empty((*self.slot.shape, 1))
        for world in np.ndindex(self.slot.shape):  # each has a search of its own for the time shares
            cell = physics.Cell(seen.weight, seen.local_bps[world], seen.snr[world], seen.bps_per_nat)
            rate_bps[world] = best_time_shares(cell, decision[world]).rate_bps
        return CellOutcome(seen.slot, rate_bps)
