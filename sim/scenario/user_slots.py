"""The users' side of a world, slot by slot. It depends on the seed alone, so it can be known ahead of a run."""

from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from sim.arrays import Floats, sealed
from sim.physics import radio
from sim.physics.mobility import Motion
from sim.physics.routes import RelayRoutes
from sim.physics.users import Offloading
from sim.scenario.model import Scenario
from sim.scenario.user_tasks import NewTasks
from sim.scenario.users import MOTION_STREAM


class UserSlot(NamedTuple):
    slot: int
    position_m: Floats
    """(users, 3)"""
    fading: Floats | None
    """(users, n) The factor on each gain, where there is fading."""
    tasks: NewTasks


def user_slots(scenario: Scenario, episode: int = 0) -> Iterator[UserSlot]:
    """Slot 0, 1, 2 and so on, without end. The engine plays these very draws."""
    users = scenario.users
    assert users
    motion = users.motion and Motion(users.motion, users.position_m, scenario.rng(MOTION_STREAM, episode))
    arrivals = users.tasks.slot_by_slot(
        scenario.slot_s, scenario.slots, scenario.rng("users' tasks", episode)
    )
    rng = scenario.rng("users' fading", episode)
    for slot, tasks in enumerate(arrivals):
        position_m = motion.position_m(slot * scenario.slot_s) if motion else users.position_m
        yield UserSlot(slot, position_m, fading(scenario, position_m, rng), tasks)


def fading(scenario: Scenario, user_m: Floats, rng: np.random.Generator) -> Floats | None:
    """(..., users, n) A factor for each of these users and each node."""
    assert scenario.users
    if (rician_k := scenario.users.radio.rician_k) is None:
        return None
    nodes = len(scenario.users.server_hz)
    return radio.fading(rng, user_m.size // 3 * nodes, rician_k).reshape(*user_m.shape[:-1], nodes)


def with_stations(scenario: Scenario, uav_m: Floats) -> Floats:
    """(..., n, 3) The positions of all nodes, from the UAVs'."""
    if not scenario.stations.count:
        return uav_m
    station_m = np.broadcast_to(scenario.stations.position_m, (*uav_m.shape[:-2], scenario.stations.count, 3))
    return np.concatenate([uav_m, station_m], axis=-2)


def offloading(scenario: Scenario, now: UserSlot, uav_m: Floats) -> Offloading:
    """A slot's tasks under UAVs at (..., uavs, 3), if all are up and nothing is relayed. `gain` has those axes."""
    assert scenario.users
    nodes_m, rng = with_stations(scenario, uav_m), np.random.default_rng(now.slot)
    gain = scenario.users.radio.for_world().gain(now.position_m, nodes_m, now.slot, rng)
    gain = gain if now.fading is None else gain * now.fading
    fields = offloading_fields(scenario, now.tasks, now.slot * scenario.slot_s)
    return Offloading(**fields, gain=gain[..., now.tasks.user, :], **no_relays(gain.shape[-1]))


def offloading_fields(scenario: Scenario, tasks: NewTasks, now_s: float) -> dict[str, Any]:
    """The fields of an `Offloading`, but for its gains and routes."""
    users, user = scenario.users, tasks.user
    assert users
    return vars(users.prices) | {
        "bits": tasks.bits,
        "cycles": tasks.cycles,
        "deadline_s": tasks.deadline_s,
        "waited_s": now_s - tasks.created_s,
        "weight": users.weight[user],
        "max_cpu_hz": users.cpu_hz[user],
        "capacitance": users.capacitance[user],
        "max_power_w": users.power_w[user],
        "bandwidth_hz": users.radio.bandwidth_hz,
        "noise_w": users.radio.noise_w,
        "server_hz": users.server_hz,
        "uav_j_per_cycle": users.uav_j_per_cycle,
        "divisible": users.tasks.divisible,
        "drop_late": users.tasks.drop_late,
    }


@cache
def no_relays(nodes: int) -> dict[str, Any]:
    """The routes of an `Offloading` whose nodes have no links."""
    nothing = sealed(np.zeros((nodes, nodes)))
    return {"relay_s_per_bit": RelayRoutes(nothing).s_per_bit, "relay_j_per_bit": nothing}
