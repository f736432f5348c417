"""The top level of a scenario file. The reference page is made from its keys and those of its tables."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field

from sim.errors import InputError
from sim.scenario import limits
from sim.scenario.cell import CELL, ChannelKeys, DeviceKeys
from sim.scenario.events import EventKeys, RandomEventKeys
from sim.scenario.readers.geodesy import is_place
from sim.scenario.stations import StationKeys
from sim.scenario.swarm import SWARM, LinkKeys, TaskKeys
from sim.scenario.uavs import UAVS, UavKeys
from sim.scenario.users import USERS, UserKeys
from sim.scenario.validation import validated
from sim.scenario.values import AnyCase, Area, Keys, Positive, Whole

TIER_TABLES = (CELL, USERS, SWARM)
"""Where two give a default for the same key, the earlier one's holds."""
ALTERNATIVES = [keys for table_set in (*TIER_TABLES, UAVS) for keys in table_set.alternatives]


def _on_earth(place: list[float]) -> list[float]:
    if not is_place(*place):
        raise ValueError("should be a latitude from -90 to 90, and then a longitude from -180 to 180")
    return place


Degrees = Annotated[list[float], Field(min_length=2, max_length=2), AfterValidator(_on_earth)]


class Spec(Keys):
    """A scenario file."""

    seed: Annotated[Whole, Field(ge=0, lt=2**63)] = 1
    """Of every random stream."""
    slots: Annotated[Whole, Field(ge=1, le=limits.SLOTS)] = 1000
    """The run's length."""
    slot_s: Positive | None = None
    """T. Default: 10 (our choice), or 1 with devices (DROO) or users."""
    warmup_fraction: Annotated[float, Field(ge=0, lt=1)] = 0.0
    """The first slots, which are recorded but left out of the metrics."""
    queueing: Annotated[Literal["none", "fifo", "shared"], AnyCase] = "fifo"
    """`fifo`; `shared` (FIFO links, processor-sharing CPUs); or `none`, the swarm paper's assumption."""
    bounds: bool = True
    """Whether to measure the run against the optimum, or a proven bound on it."""
    area_m: Area | None = None
    """The ground for random positions and walks: [[x low, x high], [y low, y high]]."""
    origin_deg: Degrees | None = None
    """[latitude, longitude] of x = y = 0, from where x runs east and y north. Default: the first point in degrees."""
    uavs: UavKeys = Field(default_factory=UavKeys)
    links: LinkKeys | None = None
    """Makes a swarm tier. Beside `[users]` it does so only with `[tasks]` or `[devices]`, and otherwise only relays."""
    tasks: TaskKeys | None = None
    devices: DeviceKeys | None = None
    """Makes a cell tier."""
    channel: ChannelKeys | None = None
    users: UserKeys | None = None
    """Makes a users tier."""
    stations: StationKeys | None = None
    """Servers on the ground, for the users' tasks."""
    events: list[EventKeys] = Field(default_factory=list)
    random_events: RandomEventKeys | None = None
    models: dict[str, dict[str, str]] = Field(default_factory=dict)
    """Installed models by name, in place of built-in ones: `tasks.arrivals = "NAME"`."""
    controllers: dict[str, Any] = Field(default_factory=dict)
    """Under a tier's name, its controller. Under a controller's name, a table of its options."""


def complete(data: dict[str, Any]) -> Spec:
    """Validate a scenario, and fill in the defaults that depend on other keys."""
    full = validated(Spec, data).model_dump(exclude_none=True)
    for keys in ALTERNATIVES:
        given = [key for key in keys if _has(full, key)]
        if len(given) > 1:
            raise InputError(f"{given[0]} and {given[1]} exclude each other. Keep one.")
    for table_set in (*TIER_TABLES, UAVS):
        first, *others = table_set.tables
        if first in full:
            table_set.fill_defaults(full)
        for table in others:
            if table in full and first not in full:
                raise InputError(
                    f"[{table}] has no effect without [{first}]. Add that table, or remove this one."
                )
    return validated(Spec, {"slot_s": 10.0} | full)


def _has(data: dict[str, Any], key: str) -> bool:
    table, _, rest = key.partition(".")
    return table in data and (not rest or _has(data[table], rest))
