"""What happens to the world at set times or at random: failures, returns and changes of weights."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from sim.arrays import Floats
from sim.errors import InputError
from sim.scenario.nodes import Nodes, check_range
from sim.scenario.values import WEIGHT, AnyCase, Interval, Keys, PerNode, Seconds, Whole

Index = Annotated[Whole, Field(ge=0)]
EventKind = Literal[
    "uav_fails",
    "uav_returns",
    "link_fails",
    "link_returns",
    "device_off",
    "device_on",
    "user_off",
    "user_on",
    "weights",
]
TABLE_OF = {"uav": "uavs", "link": "links", "device": "devices", "user": "users", "weight": "devices"}
"""The table that a scenario needs for events on each subject."""
LEAVES_AND_APPEARS: dict[str, tuple[EventKind, EventKind]] = {
    "UAV": ("uav_fails", "uav_returns"),
    "device": ("device_off", "device_on"),
    "user": ("user_off", "user_on"),
}


class EventKeys(Keys):
    at_s: Annotated[float, Field(ge=0, le=1e15)]
    """When it happens."""
    kind: Annotated[EventKind, AnyCase]
    """`uav_fails`, `uav_returns`, `link_fails`, `link_returns`, `device_off`, `device_on`, `user_off`,
    `user_on` or `weights`."""
    uav: Index | None = None
    """For the UAV kinds."""
    link: Annotated[list[Index], Field(min_length=2, max_length=2)] | None = None
    """For the link kinds: its two UAVs. Both directions are meant."""
    device: Index | None = None
    """For the device kinds."""
    user: Index | None = None
    """For the user kinds."""
    weight: Annotated[PerNode, WEIGHT] | None = None
    """For `weights`: all devices' weights from the next slot's start."""


class OutageKeys(Keys):
    mean_up_s: Seconds
    """The mean of the exponential time until each one fails."""
    mean_down_s: Seconds | None = None
    """The mean of the exponential time until it returns. Default: it never does."""


class WeightChangeKeys(Keys):
    mean_every_s: Seconds
    """The mean of the exponential time between changes."""
    uniform: Interval
    """[low, high], from which every weight is drawn anew."""


class RandomEventKeys(Keys):
    uavs: OutageKeys | None = None
    links: OutageKeys | None = None
    devices: OutageKeys | None = None
    users: OutageKeys | None = None
    weights: WeightChangeKeys | None = None


@dataclass(frozen=True, eq=False)
class Event:
    """Something that happens to a node, to the link between `node` and `peer`, or to the weights."""

    time_s: float
    kind: EventKind
    node: int = -1
    peer: int = -1
    weight: Floats | None = None
    reason: Literal["schedule", "chance", "absence"] = "schedule"
    """What went down for one reason does not return for another."""


def build_events(
    events: list[EventKeys], tables: Collection[str], nodes: Mapping[str, Nodes]
) -> tuple[Event, ...]:
    """In the order of time, with those of the tracks that have been read. `tables` are those that the scenario has."""
    built = [_event(keys, f"events[{index}]", tables, nodes) for index, keys in enumerate(events)]
    for time_s, noun, node, present in nodes["uav"].inputs.presence:
        built.append(Event(time_s, LEAVES_AND_APPEARS[noun][present], node, reason="absence"))
    return tuple(sorted(built, key=lambda event: event.time_s))


def _event(event: EventKeys, place: str, tables: Collection[str], nodes: Mapping[str, Nodes]) -> Event:
    subject = event.kind.partition("_")[0].removesuffix("s")
    if set(event.model_dump(exclude_none=True)) != {"at_s", "kind", subject}:
        raise InputError(
            f"{place} is of the kind {event.kind}, which takes the keys at_s, kind and {subject}."
        )
    _require_table(tables, place, subject)
    key = f"{place}.{subject}"
    if subject in nodes:
        return Event(event.at_s, event.kind, nodes[subject].check_index(key, getattr(event, subject)))
    if event.link is None:
        return Event(event.at_s, event.kind, weight=nodes["device"].values(event, key))
    node, peer = sorted(event.link)
    if node == peer:
        raise InputError(f"{key} names UAV {node} twice. A link joins two UAVs.")
    return Event(event.at_s, event.kind, node, nodes["uav"].check_index(key, peer))


def checked_random_events(
    keys: RandomEventKeys | None, tables: Collection[str], slot_s: float
) -> RandomEventKeys | None:
    given = keys.model_dump(exclude_none=True) if keys else {}
    for name, table in given.items():
        _require_table(tables, f"random_events.{name}", name.removesuffix("s"))
        key = "mean_every_s" if name == "weights" else "mean_up_s"
        if table[key] < slot_s / 10:
            raise InputError(
                f"random_events.{name}.{key} is {table[key]:g}, but should be at least slot_s / 10."
            )
        check_range(f"random_events.{name}.uniform", np.array(table.get("uniform", [])), WEIGHT)
    return keys if given else None


def _require_table(tables: Collection[str], place: str, subject: str) -> None:
    if TABLE_OF[subject] not in tables:
        raise InputError(f"{place} needs [{TABLE_OF[subject]}], which this scenario does not have.")
