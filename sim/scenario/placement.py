"""Where nodes start, and how they move."""

import numpy as np

from sim.arrays import Floats, sealed
from sim.errors import InputError
from sim.scenario import spec
from sim.scenario.model import Paths, Walk, stream
from sim.scenario.reader import Nodes, check_range
from sim.scenario.values import Within


def uav_positions_m(uavs: spec.Uavs, nodes: Nodes) -> Floats:
    if uavs.positions_m is not None:
        return nodes.points("uavs.positions_m", uavs.positions_m)
    assert uavs.grid and uavs.grid.rows
    row, column = np.divmod(np.arange(nodes.count), -(-nodes.count // uavs.grid.rows))
    altitude = np.full(nodes.count, uavs.grid.altitude_m)
    return sealed(np.column_stack([column * uavs.grid.spacing_m, row * uavs.grid.spacing_m, altitude]))


def device_positions_m(devices: spec.Devices, nodes: Nodes, uav_m: Floats) -> Floats:
    if devices.positions_m is not None:
        return nodes.points("devices.positions_m", devices.positions_m)
    slant = nodes.values(devices, "devices.distance_m")
    x, y, altitude = uav_m[np.arange(nodes.count) % len(uav_m)].T
    # The whole range is checked, so that no seed is valid where another is not.
    least = np.minimum(slant, getattr(devices.distance_m, "uniform", [np.inf])[0])
    if (short := least < np.abs(altitude)).any():
        raise InputError(
            f"devices.distance_m goes down to {least[short][0]:g} m, below the UAV's altitude of "
            f"{altitude[short][0]:g} m. It is a slant range: raise it, or fly lower."
        )
    ground = np.sqrt(slant**2 - altitude**2)
    bearing = stream(nodes.seed, "placement").uniform(0, 2 * np.pi, nodes.count)
    return sealed(np.column_stack([x + ground * np.cos(bearing), y + ground * np.sin(bearing), 0 * ground]))


def uav_motion(motion: spec.UavMotion, nodes: Nodes, start_m: Floats) -> Paths:
    if motion.track is not None:
        return _paths(nodes.track("uavs.motion.track", motion.track, start_m), loop=False)
    if motion.offsets_m is not None:
        routes = [start + np.reshape(motion.offsets_m, (-1, 3)) for start in start_m]
    elif motion.waypoints_m is not None:
        nodes.check_length("uavs.motion.waypoints_m", len(motion.waypoints_m))
        routes = [np.reshape(route, (-1, 3)) for route in motion.waypoints_m]
    else:
        raise InputError("uavs.motion needs waypoints_m, offsets_m or track.")
    speed = nodes.values(motion, "uavs.motion.speed_m_per_s")
    rows = []
    for node, (start, route) in enumerate(zip(start_m, routes, strict=True)):
        points = np.vstack([start, route, start] if motion.loop else [start, route])
        flown_m = np.linalg.norm(np.diff(points, axis=0, prepend=points[:1]), axis=1).cumsum()
        rows.append(np.column_stack([flown_m / speed[node], np.full(len(points), node), points]))
    return _paths(np.vstack(rows), motion.loop)


def device_motion(motion: spec.DeviceMotion, nodes: Nodes, start_m: Floats) -> Paths | Walk:
    if motion.track is not None:
        return _paths(nodes.track("devices.motion.track", motion.track, start_m), loop=False)
    box = np.column_stack([start_m.min(axis=0), start_m.max(axis=0)])[:2]
    area = box if motion.area_m is None else np.array(motion.area_m, float)
    check_range("devices.motion.area_m", area, Within(-1e9, 1e9))
    return Walk(
        nodes.values(motion, "devices.motion.speed_m_per_s"), motion.pause_s, sealed(area), motion.radius_m
    )


def _paths(rows: Floats, loop: bool) -> Paths:
    """From rows of time, node, x, y, z."""
    return Paths(sealed(rows[:, 1].astype(np.int64)), sealed(rows[:, 0]), sealed(rows[:, 2:]), loop)
