"""The swarm tier's part of a scenario: the keys, defaults and building of links and tasks."""

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np

from sim.arrays import Floats, Ints, sealed
from sim.errors import InputError
from sim.physics.arrivals import ArrivalModel, TraceArrivals, UniformArrivals
from sim.physics.channel import ChannelModel, FixedGain, FreeSpace
from sim.scenario.nodes import Nodes, check_range
from sim.scenario.values import (
    GIGA,
    MEGA,
    PHYSICAL,
    Keys,
    Length,
    PerNode,
    PerSlot,
    Seconds,
    TableSet,
    Trace,
    Uniform,
    Within,
)


class LinkKeys(Keys):
    range_m: Length = 150.0
    """UAVs this near each other are linked. Our choice."""
    carrier_ghz: Annotated[PerNode, Within(1e-6, 1e4)] = 2.4
    """For the free-space gain. Our choice."""
    gain_db: Annotated[PerNode, Within(-300, 0)] | None = None
    """q, in place of the free-space gain."""
    rate_mbps: Annotated[PerNode, PHYSICAL] | None = None
    """R: a fixed rate, with the power following the distance. Default: 10. Swarm paper."""
    power_w: Annotated[PerNode, Within(1e-15, 1e6)] | None = None
    """A fixed power, with the rate following the distance."""
    bandwidth_mhz: Annotated[PerNode, Within(1e-6, 1e5)] = 3.0
    """B. Swarm paper."""
    noise_dbm_per_hz: Annotated[PerNode, Within(-300, 0)] = -174.0
    """N. Swarm paper."""


class TaskKeys(Keys):
    size_mbit: PerSlot | None = None
    """Each UAV's new task in each slot. Default: uniform in [10, 25] (swarm paper), or 0 above devices."""
    latency_limit_s: Seconds = 5.0
    """T*, the limit on a slot's mean latency. The default is what the largest default task takes on a default CPU."""


@dataclass(frozen=True, eq=False)
class Links:
    """Per-node values are the receiver's. One of `rate_bps` and `power_w` is set."""

    range_m: float
    channel: ChannelModel
    varies: bool
    """Whether gains may change although no UAV has moved."""
    rate_bps: Floats | None
    power_w: Floats | None
    bandwidth_hz: Floats
    noise_w_per_hz: Floats


@dataclass(frozen=True, eq=False)
class Tasks:
    count: int
    limit_s: float
    arrivals: ArrivalModel

    @property
    def trace_bits(self) -> Floats | None:
        return self.arrivals.bits if isinstance(self.arrivals, TraceArrivals) else None

    def draw(self, rng: np.random.Generator, slots: Ints) -> Floats:
        """(slots, UAVs) The tasks of these slots, in a world of their own."""
        return self.arrivals.for_world().task_bits(slots, self.count, rng)


def _fill_defaults(data: dict[str, Any]) -> None:
    if "tasks" in data or "users" not in data:  # beside users, links alone only relay
        data.setdefault("tasks", {}).setdefault("size_mbit", {"uniform": [10.0, 25.0]})
    if "power_w" not in data["links"]:
        data["links"].setdefault("rate_mbps", 10.0)


SWARM = TableSet(
    tables=("links", "tasks"),
    alternatives=(("links.rate_mbps", "links.power_w"),),
    fill_defaults=_fill_defaults,
)


def build_links(links: LinkKeys, uavs: Nodes) -> Links:
    bandwidth = uavs.values(links, "links.bandwidth_mhz", MEGA)
    rate = None if links.rate_mbps is None else uavs.values(links, "links.rate_mbps", MEGA)
    if rate is not None and (rate > 100 * bandwidth).any():
        raise InputError("links.rate_mbps is over 100 times links.bandwidth_mhz, which no power sustains.")
    channel: ChannelModel = FreeSpace(uavs.values(links, "links.carrier_ghz", GIGA))
    if links.gain_db is not None:
        channel = FixedGain(sealed(10 ** (uavs.values(links, "links.gain_db") / 10)))
    return Links(
        range_m=links.range_m,
        channel=uavs.model("links.channel", ChannelModel, channel),
        varies="links.channel" in uavs.own_models,
        rate_bps=rate,
        power_w=None if links.power_w is None else uavs.values(links, "links.power_w"),
        bandwidth_hz=bandwidth,
        noise_w_per_hz=sealed(10 ** (uavs.values(links, "links.noise_dbm_per_hz") / 10 - 3)),
    )


def build_tasks(tasks: TaskKeys | None, uavs: Nodes) -> Tasks:
    """Without a swarm, UAVs have no tasks of their own."""
    if tasks is None:
        return Tasks(uavs.count, TaskKeys().latency_limit_s, UniformArrivals(0.0, 0.0))
    size = tasks.size_mbit
    if isinstance(size, Trace):
        mbit = uavs.trace("tasks.size_mbit", size)
    else:
        mbit = np.array(size.uniform if isinstance(size, Uniform) else size, float)
    check_range("tasks.size_mbit", mbit, Within(0, 1e6))
    bits = sealed(mbit * MEGA)
    arrivals = TraceArrivals(bits) if isinstance(size, Trace) else UniformArrivals(bits.min(), bits.max())
    return Tasks(uavs.count, tasks.latency_limit_s, uavs.model("tasks.arrivals", ArrivalModel, arrivals))
