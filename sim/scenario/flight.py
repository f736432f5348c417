"""The flight tier's part of a scenario: the limits within which a controller flies the UAVs."""

from typing import Annotated

import numpy as np

from sim.arrays import Floats, sealed
from sim.errors import InputError
from sim.physics.flight import Flight
from sim.scenario.nodes import Nodes
from sim.scenario.values import PHYSICAL, Keys, Length, PerNode, Span


class FlightLimitKeys(Keys):
    """They are written in `[uavs]`."""

    max_speed_m_per_s: Annotated[PerNode, PHYSICAL] | None = None
    """Makes a flight tier, whose controller sets each UAV's velocity. It needs `area_m`."""
    altitude_range_m: Span | None = None
    """[low, high] for that controller. Default: each UAV keeps its altitude."""
    min_separation_m: Length | None = None
    """A slot that begins with two UAVs nearer than this is counted as a violation. Default: none is."""
    return_home: bool | None = None
    """Whether each UAV must be back at its start when the run ends. Default: `false`."""


NOT_WITH_ROUTES = tuple(("uavs.motion", f"uavs.{name}") for name in FlightLimitKeys.__annotations__)
"""UAVs fly given routes, or a controller flies them."""


def build_flight(keys: FlightLimitKeys, nodes: Nodes, home_m: Floats) -> Flight | None:
    if keys.max_speed_m_per_s is None:
        for name in FlightLimitKeys.__annotations__:
            if getattr(keys, name):
                raise InputError(
                    f"uavs.{name} has no effect without uavs.max_speed_m_per_s. Add that key, or remove this one."
                )
        return None
    if "uavs.motion" in nodes.own_models:
        raise InputError(
            "a model of uavs.motion and uavs.max_speed_m_per_s exclude each other, since the key lets a controller "
            "fly the UAVs. Keep one."
        )
    if nodes.area_m is None:
        raise InputError(
            "uavs.max_speed_m_per_s lets a controller fly the UAVs, but there is no area to fly over. "
            "Add area_m = [[x low, x high], [y low, y high]] above the first table."
        )
    if keys.altitude_range_m and keys.altitude_range_m[0] < 0:
        raise InputError("uavs.altitude_range_m goes below the ground. Start it at 0 or above.")
    low_m, high_m = home_m.copy(), home_m.copy()
    low_m[:, :2], high_m[:, :2] = np.transpose(nodes.area_m)
    if keys.altitude_range_m:
        low_m[:, 2], high_m[:, 2] = keys.altitude_range_m
    for uav, axis in np.argwhere((home_m < low_m) | (home_m > high_m))[:1]:
        raise InputError(
            f"UAV {uav} starts at {'xyz'[axis]} = {home_m[uav, axis]:g} m, but "
            f"{'area_m' if axis < 2 else 'uavs.altitude_range_m'} allows {low_m[uav, axis]:g} to "
            f"{high_m[uav, axis]:g} m. Move the UAV, or widen that range."
        )
    return Flight(
        slot_s=nodes.slot_s,
        max_speed_m_per_s=nodes.values(keys, "uavs.max_speed_m_per_s"),
        home_m=home_m,
        low_m=sealed(low_m),
        high_m=sealed(high_m),
        min_separation_m=keys.min_separation_m or 0.0,
        return_home=bool(keys.return_home),
    )
