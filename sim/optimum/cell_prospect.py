"""The cells' future, as the flight planner weighs it. Its cost is the weighted computation rate, negated."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from sim.arrays import Floats
from sim.optimum.flight_plan import Prospect
from sim.physics import cell as physics
from sim.physics.channel import ChannelModel, FadingPathLoss, Geometry
from sim.physics.mobility import Motion
from sim.physics.users import node_total
from sim.scenario import Scenario

WPT_SHARES = (0.6, 0.85)
"""Near the best for a strong uplink, and for a weak one."""


def cell_future(scenario: Scenario, episode: int) -> Iterator["CellProspect"]:
    """Where the devices will be in each slot. Their fading and the events are left out."""
    assert scenario.devices
    devices, model = scenario.devices, scenario.devices.channel.model
    if isinstance(model, FadingPathLoss):
        model = replace(model, rician_k=None)
    walk, rng = devices.motion, scenario.rng("motion", episode)
    motion = Motion(walk, devices.position_m, rng) if walk else None
    rng = scenario.rng("planned fading", episode)
    for slot in range(scenario.slots):
        ground_m = motion.position_m(slot * scenario.slot_s) if motion else devices.position_m
        yield CellProspect(scenario, model, rng, slot, ground_m)


@dataclass(eq=False)
class CellProspect(Prospect):
    scenario: Scenario
    model: ChannelModel
    rng: np.random.Generator
    slot: int
    ground_m: Floats

    def estimate(self, fleet_m: Floats, uav: int, points_m: Floats) -> Floats:
        """In each cell, all compute locally, or those upload whose SNR is worth more there than their local rate."""
        devices = self.scenario.devices
        assert devices
        others_m = np.linalg.norm(self.ground_m[:, None] - fleet_m, axis=-1)
        others_m[:, uav] = np.inf
        joins = np.linalg.norm(self.ground_m - points_m[:, None], axis=-1) < others_m.min(axis=1)
        cell = np.where(joins, uav, others_m.argmin(axis=1))
        uav_m = np.where(joins[..., None], points_m[:, None], fleet_m[cell])
        pairs = Geometry(np.broadcast_to(self.ground_m, uav_m.shape), uav_m, np.indices(cell.shape)[1], cell)
        gain = self.model.for_world().gain(pairs, self.slot, self.rng)
        if devices.range_m is not None:
            gain = gain * (pairs.distance_m <= devices.range_m)

        _, local_bps, snr = devices.powered(self.scenario.uavs.wpt_power_w[cell], gain)
        cells = physics.Cell(devices.weight, local_bps, snr, devices.channel.bps_per_nat)

        best_bps = node_total(cell, devices.weight * local_bps)
        for wpt in WPT_SHARES:
            uplink_bps = cells.bps_per_nat * snr * wpt / (1 + node_total(cell, snr) * wpt / (1 - wpt))
            uploads = 1.0 * (uplink_bps > local_bps * np.cbrt(wpt))
            airtime = (1 - wpt) * snr * uploads / (node_total(cell, snr * uploads) + 1e-300)
            rate_bps = physics.local_rate_bps(cells, uploads, wpt)
            rate_bps = rate_bps + physics.uplink_rate_bps(cells, uploads, wpt, airtime)
            best_bps = np.maximum(best_bps, node_total(cell, devices.weight * rate_bps))
        cost: Floats = -(best_bps / node_total(cell, np.ones(cell.shape))).sum(axis=1) / 1e6
        return cost
