"""The cell tier's part of a scenario: the keys, defaults and building of devices and their channel."""

import math
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from sim.arrays import Floats, sealed
from sim.errors import InputError
from sim.physics.cell import cpu_rate_bps, harvest_w
from sim.physics.channel import ChannelModel, FadingPathLoss, GainTrace
from sim.physics.mobility import MobilityModel, Walk
from sim.scenario import limits
from sim.scenario.file_keys import Placement
from sim.scenario.motion import TrackKeys, track_rows, tracked_paths
from sim.scenario.nodes import Nodes, stream
from sim.scenario.placement import positions_m
from sim.scenario.uavs import Uavs, default_altitude
from sim.scenario.values import (
    CAPACITANCE,
    GIGA,
    MEGA,
    PHYSICAL,
    WEIGHT,
    AnyCase,
    Area,
    Keys,
    Length,
    Metres,
    OrRows,
    PerNode,
    Point,
    Positive,
    Power,
    TableSet,
    Trace,
    Whole,
    Within,
)


class DeviceMotionKeys(TrackKeys):
    speed_m_per_s: Annotated[PerNode, PHYSICAL] = 1.0
    """Of the random-waypoint walk."""
    pause_s: Annotated[float, Field(ge=0, le=1e12)] = 0.0
    """At each waypoint. It sets off again at the next slot's start."""
    area_m: Area | None = None
    """Where waypoints lie. Default: the scenario's `area_m`, or else the box around their starts."""
    radius_m: Metres | None = Field(None, ge=0)
    """Waypoints lie this near each one's own position."""


class DeviceKeys(Keys):
    count: Annotated[Whole, Field(ge=1, le=limits.DEVICES)] | None = None
    """Default: the number of positions, or 30. Cell paper."""
    distance_m: Annotated[PerNode, Within(0, 1e8)] | None = None
    """Slant range from the UAVs, to which devices are dealt in turn. Default: uniform in [2.5, 5.2]. DROO."""
    positions_m: Annotated[list[Point], Field(min_length=1, max_length=limits.DEVICES)] | None = None
    """[x, y, z] of each device."""
    positions: Placement | None = None
    """A file, or `"random"`, which draws positions on the ground from the seed, over `area_m`."""
    range_m: Length | None = None
    """A device farther than this from every live UAV is in no cell. Default: no limit."""
    weight: Annotated[PerNode, WEIGHT] = 1.0
    """w. DROO."""
    harvest_efficiency: Annotated[PerNode, Within(0, 1)] = 0.51
    """e. Cell paper."""
    cycles_per_bit: Annotated[PerNode, PHYSICAL] = 100.0
    """φ. DROO."""
    capacitance: Annotated[PerNode, CAPACITANCE] = 1e-26
    """k. DROO."""
    motion: DeviceMotionKeys | None = None
    """Default: devices stand."""


class ChannelKeys(Keys):
    antenna_gain: Positive = 4.11
    """A. Cell paper."""
    carrier_ghz: Annotated[float, Field(ge=1e-6, le=1e4)] = 0.915
    """Cell paper."""
    path_loss_exponent: Annotated[float, Field(gt=0, le=10)] = 2.8
    """Cell paper."""
    fading: Annotated[Literal["rayleigh", "rician", "none"], AnyCase] = "rayleigh"
    """`rayleigh`, `rician` or `none`; drawn anew each slot. DROO."""
    rician_k: Power = 3.0
    """The direct path's power over the scattered power, as a ratio. Our choice."""
    gain: Annotated[Trace, OrRows] | None = None
    """Linear power gains from a trace, in place of path loss and fading."""
    bandwidth_mhz: Annotated[float, Field(ge=1e-6, le=1e5)] = 2.0
    """B. DROO."""
    noise_w: Annotated[float, Field(ge=1e-30, le=1e3)] = 1e-10
    """N₀. DROO."""
    overhead: Annotated[float, Field(ge=1, le=1e6)] = 1.1
    """v: bits sent for each bit of task. DROO."""


@dataclass(frozen=True, eq=False)
class Channel:
    """The cells' channel, with the noise and the bandwidth of an uplink."""

    model: ChannelModel
    noise_w: float
    bps_per_nat: float

    @property
    def gain_trace(self) -> Floats | None:
        return self.model.gains if isinstance(self.model, GainTrace) else None


@dataclass(frozen=True, eq=False)
class Devices:
    count: int
    position_m: Floats
    range_m: float | None
    weight: Floats
    harvest_efficiency: Floats
    cycles_per_bit: Floats
    capacitance: Floats
    motion: MobilityModel | None
    channel: Channel

    def powered(self, wpt_power_w: Floats, gain: Floats) -> tuple[Floats, Floats, Floats]:
        """Each device's harvested power, and the `local_bps` and `snr` of a `Cell` that follow from it."""
        power_w = harvest_w(self.harvest_efficiency, wpt_power_w, gain)
        local_bps = cpu_rate_bps(power_w, self.capacitance, self.cycles_per_bit)
        return power_w, local_bps, power_w * gain / self.channel.noise_w


def _fill_defaults(data: dict[str, Any]) -> None:
    data.setdefault("slot_s", 1.0)
    data.setdefault("channel", {})
    default_altitude(data, 2.5)  # wireless power reaches only a few metres
    if "links" in data:  # the uploads are the swarm's tasks
        data.setdefault("tasks", {}).setdefault("size_mbit", 0.0)
    devices = data["devices"]
    devices.setdefault("count", len(devices.get("positions_m", ())) or 30)
    if "positions_m" not in devices and "positions" not in devices:
        devices.setdefault("distance_m", {"uniform": [2.5, 5.2]})


CELL = TableSet(
    tables=("devices", "channel"),
    alternatives=(
        ("devices.distance_m", "devices.positions_m", "devices.positions"),
        ("devices.motion.area_m", "devices.motion.radius_m", "devices.motion.track"),
    ),
    fill_defaults=_fill_defaults,
)


def build_devices(keys: DeviceKeys, channel: ChannelKeys | None, nodes: Nodes, uavs: Uavs) -> Devices:
    assert channel
    track = track_rows(keys.motion, nodes)
    position_m = nodes.place(keys.positions_m or _positions_m(keys, nodes, uavs.position_m, track))
    motion = tracked_paths(track, position_m) if len(track) else random_walk(keys.motion, nodes, position_m)
    return Devices(
        count=nodes.count,
        position_m=position_m,
        range_m=keys.range_m,
        weight=nodes.values(keys, "devices.weight"),
        harvest_efficiency=nodes.values(keys, "devices.harvest_efficiency"),
        cycles_per_bit=nodes.values(keys, "devices.cycles_per_bit"),
        capacitance=nodes.values(keys, "devices.capacitance"),
        motion=nodes.model("devices.motion", MobilityModel, motion),
        channel=_channel(channel, nodes),
    )


def _positions_m(keys: DeviceKeys, nodes: Nodes, uav_m: Floats, track: Floats) -> Floats:
    if keys.positions:
        return positions_m(keys.positions, nodes, np.zeros(nodes.count))
    slant = nodes.values(keys, "devices.distance_m")
    x, y, altitude = uav_m[np.arange(nodes.count) % len(uav_m)].T
    # The whole range is checked, so that no seed is valid where another is not.
    least = np.minimum(slant, getattr(keys.distance_m, "uniform", [np.inf])[0])
    short = least < np.abs(altitude)
    tracked, first_rows = np.unique(track[:, 1].astype(int), return_index=True)
    short[tracked] = False
    if short.any():
        device = short.argmax()
        raise InputError(
            f"device {device} is placed by devices.distance_m, which goes down to {least[device]:g} m, below the UAV's "
            f"altitude of {altitude[device]:g} m. It is a slant range, by default from 2.5 to 5.2 m. Raise it, fly "
            "lower, or place every device by devices.positions_m or a track."
        )
    ground = np.sqrt(np.maximum(slant**2 - altitude**2, 0))
    bearing = stream(nodes.seed, "placement").uniform(0, 2 * np.pi, nodes.count)
    points_m = np.column_stack([x + ground * np.cos(bearing), y + ground * np.sin(bearing), 0 * ground])
    points_m[tracked] = track[first_rows, 2:]
    return points_m


def random_walk(motion: DeviceMotionKeys | None, nodes: Nodes, start_m: Floats) -> Walk | None:
    if motion is None:
        return None
    box_m = np.column_stack([start_m.min(axis=0), start_m.max(axis=0)])[:2]
    area_m = sealed(np.array(motion.area_m or nodes.area_m or box_m, float))
    speed_m_per_s = nodes.values(motion, f"{nodes.table}.motion.speed_m_per_s")
    return Walk(speed_m_per_s, motion.pause_s, area_m, motion.radius_m)


def _channel(keys: ChannelKeys, nodes: Nodes) -> Channel:
    gains = nodes.trace("channel.gain", keys.gain) if keys.gain else None
    if gains is not None and (outside := (gains < 0) | (gains > 1)).any():
        raise InputError(
            f"channel.gain has the value {gains[outside][0]:g}, but a gain is a power ratio from 0 to 1. "
            "Convert gains in dB with 10^(dB/10), and losses in dB with 10^(-dB/10)."
        )
    rician_k = {"rayleigh": 0.0, "rician": keys.rician_k, "none": None}[keys.fading]
    path_loss = FadingPathLoss(keys.antenna_gain, keys.carrier_ghz * GIGA, keys.path_loss_exponent, rician_k)
    return Channel(
        model=nodes.model("devices.channel", ChannelModel, path_loss if gains is None else GainTrace(gains)),
        noise_w=keys.noise_w,
        bps_per_nat=keys.bandwidth_mhz * MEGA / keys.overhead / math.log(2),
    )
