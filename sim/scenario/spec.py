"""Every key of a scenario file, with its range, default and source. The reference page is made from this."""

from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field

from sim.scenario import limits
from sim.scenario.values import (
    AnyCase,
    Interval,
    Metres,
    OrRows,
    PerNode,
    PerSlot,
    Point,
    Table,
    Trace,
    Whole,
    Within,
)

Seconds = Annotated[float, Field(gt=0, le=1e12)]
Length = Annotated[float, Field(ge=0, le=1e8)]
Positive = Annotated[float, Field(ge=1e-6, le=1e6)]
Power = Annotated[float, Field(ge=0, le=1e6)]
Index = Annotated[Whole, Field(ge=0)]
Name = Annotated[str, AnyCase]
EventKind = Literal[
    "uav_fails", "uav_returns", "link_fails", "link_returns", "device_off", "device_on", "weights"
]

PHYSICAL = Within(1e-6, 1e6)
CAPACITANCE = Within(1e-40, 1e-10)
WEIGHT = Within(0, 1e15)
TASK_MBIT = Within(0, 1e6)

ALTERNATIVES = (
    ("uavs.grid", "uavs.positions_m"),
    ("uavs.motion.waypoints_m", "uavs.motion.offsets_m", "uavs.motion.track"),
    ("links.rate_mbps", "links.power_w"),
    ("devices.distance_m", "devices.positions_m"),
    ("devices.motion.area_m", "devices.motion.radius_m", "devices.motion.track"),
)
"""Keys that exclude each other."""


class Grid(Table):
    rows: Annotated[Whole, Field(ge=1, le=limits.UAVS)] | None = None
    """Filled row by row, ⌈count/rows⌉ to a row. Default: ⌊√count⌋."""
    spacing_m: Length = 100.0
    """Between neighbours in a row or a column. Our choice."""
    altitude_m: Length | None = None
    """Default: 100, or 2.5 above devices. Our choice."""


class UavMotion(Table):
    waypoints_m: list[list[Point]] | None = None
    """For each UAV, the points [x, y, z] that it flies through from its position. With none, it hovers."""
    offsets_m: list[Point] | None = None
    """One route for all UAVs, as points relative to each one's position."""
    track: str | None = None
    """A timed track file."""
    speed_m_per_s: Annotated[PerNode, PHYSICAL] = 10.0
    """Along waypoints or offsets. The default is near the speed of least power."""
    loop: bool = True
    """Whether a UAV returns to its position and flies its route again, or hovers at the end."""


class Flight(Table):
    blade_power_w: Power = 79.86
    """P₀. Zeng, Xu and Zhang (2019), as are the rest."""
    induced_power_w: Power = 88.63
    """Pᵢ."""
    tip_speed_m_per_s: Positive = 120.0
    """U."""
    induced_speed_m_per_s: Positive = 4.03
    """v₀."""
    drag_ratio: Power = 0.6
    """d₀."""
    air_kg_per_m3: Positive = 1.225
    """ρ."""
    solidity: Positive = 0.05
    """s."""
    disc_area_m2: Positive = 0.503
    """A."""


class Uavs(Table):
    count: Annotated[Whole, Field(ge=1, le=limits.UAVS)] | None = None
    """Default: the number of positions, or 1."""
    grid: Grid | None = None
    """The default placement."""
    positions_m: Annotated[list[Point], Field(min_length=1, max_length=limits.UAVS)] | None = None
    """[x, y, z] of each UAV."""
    cpu_ghz: Annotated[PerNode, Within(1e-6, 1e4)] = 2.0
    """f. Swarm paper."""
    cycles_per_bit: Annotated[PerNode, PHYSICAL] = 400.0
    """c. Swarm paper."""
    capacitance: Annotated[PerNode, CAPACITANCE] = 1e-27
    """k: a CPU draws k f³ watts. Swarm paper."""
    wpt_power_w: Annotated[PerNode, Within(0, 1e6)] = 3.0
    """P, radiated during the WPT phase. Cell paper."""
    battery_j: Annotated[PerNode, Within(1e-6, 1e15)] | None = None
    """The charge at the start. Default: no battery."""
    motion: UavMotion | None = None
    """Default: UAVs hover."""
    flight: Flight = Field(default_factory=Flight)
    """The airframe, which matters in a changing world."""


class Links(Table):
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


class Tasks(Table):
    size_mbit: PerSlot | None = None
    """Each UAV's new task in each slot. Default: uniform in [10, 25] (swarm paper), or 0 above devices."""
    latency_limit_s: Seconds = 1.45
    """T*, the limit on a slot's mean latency. Swarm paper, for six UAVs."""


class DeviceMotion(Table):
    speed_m_per_s: Annotated[PerNode, PHYSICAL] = 1.0
    """Of the random-waypoint walk."""
    pause_s: Annotated[float, Field(ge=0, le=1e12)] = 0.0
    """At each waypoint. A device sets off again at the next slot's start."""
    area_m: Annotated[list[Interval], Field(min_length=2, max_length=2)] | None = None
    """Where waypoints lie: [[x low, x high], [y low, y high]]. Default: the box around the devices."""
    radius_m: Metres | None = Field(None, ge=0)
    """Waypoints lie this near each device's own position."""
    track: str | None = None
    """A timed track file, in place of the walk."""


class Devices(Table):
    count: Annotated[Whole, Field(ge=1, le=limits.DEVICES)] | None = None
    """Default: the number of positions, or 30. Cell paper."""
    distance_m: Annotated[PerNode, Within(0, 1e8)] | None = None
    """Slant range from the UAVs, to which devices are dealt in turn. Default: uniform in [2.5, 5.2]. DROO."""
    positions_m: Annotated[list[Point], Field(min_length=1, max_length=limits.DEVICES)] | None = None
    """[x, y, z] of each device."""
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
    motion: DeviceMotion | None = None
    """Default: devices stand."""


class Channel(Table):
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


class Event(Table):
    at_s: Annotated[float, Field(ge=0, le=1e15)]
    """When it happens."""
    kind: Annotated[EventKind, AnyCase]
    """`uav_fails`, `uav_returns`, `link_fails`, `link_returns`, `device_off`, `device_on` or `weights`."""
    uav: Index | None = None
    """For the UAV kinds."""
    link: Annotated[list[Index], Field(min_length=2, max_length=2)] | None = None
    """For the link kinds: its two UAVs. Both directions are meant."""
    device: Index | None = None
    """For the device kinds."""
    weight: Annotated[PerNode, WEIGHT] | None = None
    """For `weights`: all devices' weights from the next slot's start."""


class Outages(Table):
    mean_up_s: Seconds
    """The mean of the exponential time until each one fails."""
    mean_down_s: Seconds | None = None
    """The mean of the exponential time until it returns. Default: it never does."""


class WeightChanges(Table):
    mean_every_s: Seconds
    """The mean of the exponential time between changes."""
    uniform: Interval
    """[low, high], from which every weight is drawn anew."""


class RandomEvents(Table):
    uavs: Outages | None = None
    links: Outages | None = None
    devices: Outages | None = None
    weights: WeightChanges | None = None


class Controllers(Table):
    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, dict[str, Any]] = Field(init=False)

    swarm: Name | None = None
    """The swarm's controller. Default: `urm`."""
    cell: Name | None = None
    """The cells' controller. Default: `greedy`."""


class Spec(Table):
    """A scenario file."""

    seed: Annotated[Whole, Field(ge=0, lt=2**63)] = 1
    """Of every random stream."""
    slots: Annotated[Whole, Field(ge=1, le=limits.SLOTS)] = 1000
    """The run's length."""
    slot_s: Positive | None = None
    """T. Default: 10 (our choice), or 1 with devices (DROO)."""
    warmup_fraction: Annotated[float, Field(ge=0, lt=1)] = 0.0
    """The first slots, which are recorded but left out of the metrics."""
    queueing: Annotated[Literal["none", "fifo", "shared"], AnyCase] = "fifo"
    """`fifo`; `shared` (FIFO links, processor-sharing CPUs); or `none`, the swarm paper's assumption."""
    bounds: bool = True
    """Whether to solve for each slot's exact optimum."""
    uavs: Uavs = Field(default_factory=Uavs)
    links: Links | None = None
    """Makes a swarm tier."""
    tasks: Tasks | None = None
    devices: Devices | None = None
    """Makes a cell tier."""
    channel: Channel | None = None
    events: list[Event] = Field(default_factory=list)
    random_events: RandomEvents | None = None
    controllers: Controllers = Field(default_factory=Controllers)
