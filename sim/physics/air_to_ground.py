"""The mean gain between a user on the ground and a node above it."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sim.arrays import Floats
from sim.physics.channel import ChannelModel, Geometry
from sim.physics.radio import NEAREST_M, path_gain


class Terrain(NamedTuple):
    """The constants of Al-Hourani, Kandeepan and Lardner (2014)."""

    a: float
    b: float
    line_of_sight_db: float
    """The loss beyond that of free space, with a line of sight."""
    blocked_db: float
    """The same without one."""


TERRAINS = {
    "suburban": Terrain(4.88, 0.43, 0.1, 21.0),
    "urban": Terrain(9.61, 0.16, 1.0, 20.0),
    "dense_urban": Terrain(12.08, 0.11, 1.6, 23.0),
    "high_rise": Terrain(27.23, 0.08, 2.3, 34.0),
}


def al_hourani_gain(offset_m: Floats, carrier_hz: float, terrain: Terrain) -> Floats:
    """The gain over (..., 3) offsets from user to node. Its two losses are averaged in dB, as in that paper."""
    ground_m2, height_m = offset_m[..., 0] ** 2 + offset_m[..., 1] ** 2, abs(offset_m[..., 2])
    elevation_deg = np.degrees(np.arctan2(height_m, np.sqrt(ground_m2)))
    line_of_sight = 1 / (1 + terrain.a * np.exp(-terrain.b * (elevation_deg - terrain.a)))
    loss_db = line_of_sight * terrain.line_of_sight_db + (1 - line_of_sight) * terrain.blocked_db
    free_space = path_gain(np.sqrt(ground_m2 + height_m**2), carrier_hz)
    gain: Floats = free_space * np.exp(-np.log(10) / 10 * loss_db)
    return gain


@dataclass(frozen=True, eq=False)
class AlHourani(ChannelModel):
    carrier_hz: float
    terrain: Terrain
    stateless = True

    def gain(self, geometry: Geometry, slot: int, rng: np.random.Generator) -> Floats:
        return al_hourani_gain(geometry.receiver_m - geometry.sender_m, self.carrier_hz, self.terrain)


@dataclass(frozen=True, eq=False)
class PowerLaw(ChannelModel):
    """Nearer than 1 m counts as 1 m."""

    gain_at_1m: float
    exponent: float
    stateless = True

    def gain(self, geometry: Geometry, slot: int, rng: np.random.Generator) -> Floats:
        gain: Floats = self.gain_at_1m / np.maximum(geometry.distance_m, NEAREST_M) ** self.exponent
        return gain
