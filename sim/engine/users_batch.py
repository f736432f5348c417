"""Worlds of users in which nothing waits or fails, by the equations."""

from typing import Any

import numpy as np

from sim.arrays import Floats, Ints
from sim.control.users import UsersObservation, UsersOutcome
from sim.engine.batch import Batch
from sim.physics.groups import Groups
from sim.physics.mobility import MobilityModel, Motion, Walk
from sim.physics.users import Allocation, task_costs
from sim.scenario import Scenario
from sim.scenario.user_slots import fading, no_relays, offloading_fields, with_stations
from sim.scenario.users import MOTION_STREAM


class UsersBatch(Batch):
    """Each user has one task in each slot, which has no bits where chance gave none. All worlds keep in step."""

    seen: UsersObservation
    uav_m: Floats
    _motion: Motion | None

    @staticmethod
    def fits(scenario: Scenario) -> bool:
        """The UAVs must hover, or be one that follows the users: the centre of one cluster is their mean."""
        users, flight = scenario.users, scenario.flight
        assert users
        pilot = str(scenario.spec.controllers.get("flight", "follow")).strip().lower()
        simple = pilot == "hover" or (pilot == "follow" and scenario.uavs.count == 1)
        return scenario.queueing == "none" and not (
            (flight and (flight.return_home or not simple))
            or scenario.uavs.motion
            or any(one.battery_j is not None for one in (users, scenario.uavs))
            or (scenario.events or scenario.random_events or scenario.models)
            or (scenario.devices or scenario.spec.tasks)
            or (scenario.links and users.radio.range_m is not None)  # only then would an action relay
            or not users.tasks.at_slot_starts
        )

    def __init__(self, scenario: Scenario, first: Any, worlds: int | None, episode: int) -> None:
        super().__init__(scenario, first, worlds, episode)
        assert scenario.users
        self._users = users = scenario.users
        self._follows = str(scenario.spec.controllers.get("flight")).strip().lower() != "hover"
        self._rng = {
            name: scenario.rng(name, episode) for name in (MOTION_STREAM, "users' tasks", "users' fading")
        }
        self._user = np.broadcast_to(np.arange(users.count), (*self.slot.shape, users.count))
        self._zeros, nodes = np.zeros(self._user.shape), len(users.server_hz)
        self._constant: dict[str, Any] = no_relays(nodes) | {
            "slot_s": scenario.slot_s,
            "queues": False,
            "user": self._user,
            "battery_j": self._zeros + np.inf,
            "local_backlog_s": self._zeros,
            "alive": np.ones(nodes, bool),
            "uplink_backlog_s": np.zeros(nodes),
            "relay_backlog_s": np.zeros((nodes, nodes)),
            "server_backlog_s": np.zeros(nodes),
        }
        self.show(0 * self.slot)

    def _observe(self) -> UsersObservation:
        scenario, users, slot = self.scenario, self._users, int(self.slot.flat[0])
        if slot == 0:
            self._start_episode()
        elif scenario.flight and self._follows:
            goal_m = self.uav_m.copy()
            goal_m[..., 0, :2] = np.einsum("...ij->...j", self.seen.position_m[..., :2]) / users.count
            self.uav_m = self.uav_m + scenario.flight.towards(self.uav_m, goal_m) * scenario.slot_s
        user_m = self._motion.position_m(slot * scenario.slot_s) if self._motion else users.position_m
        user_m = np.broadcast_to(user_m.reshape(-1, users.count, 3), (self.slot.size, users.count, 3))
        user_m, node_m = user_m.reshape(*self._user.shape, 3), with_stations(scenario, self.uav_m)
        gain = users.radio.gain(user_m, node_m, slot, self._rng["users' fading"])
        if (factor := fading(scenario, user_m, self._rng["users' fading"])) is not None:
            gain *= factor
        rng = self._rng["users' tasks"]
        tasks = users.tasks.of_sizes(self._user, self._zeros, users.tasks.draw_bits(self._user, rng), rng)
        return UsersObservation(
            **offloading_fields(scenario, tasks, 0.0),
            **self._constant,
            gain=gain,
            slot=slot,
            task=self._user + slot * users.count,
            position_m=user_m,
            node_position_m=node_m,
        )

    def _outcome(self, decision: Allocation) -> UsersOutcome:
        seen, costs = self.seen, task_costs(self.seen, decision)
        return UsersOutcome(
            seen.slot, seen.task, seen.user, seen.bits, costs.latency_s, costs.late, costs.cost_s
        )

    def _start_episode(self) -> None:
        users, worlds = self._users, self.slot.size
        self.uav_m = np.tile(self.scenario.uavs.position_m, (*self.slot.shape, 1, 1))
        start_m = np.tile(users.position_m, (worlds, 1))
        model = users.motion and _side_by_side(users.motion, worlds)
        self._motion = Motion(model, start_m, self._rng[MOTION_STREAM]) if model else None


def _side_by_side(model: MobilityModel, worlds: int) -> MobilityModel:
    """One model for the users of all worlds. A track is the same in each."""
    if isinstance(model, Groups):
        group: Ints = (model.group + len(model.centres.speed_m_per_s) * np.arange(worlds)[:, None]).ravel()
        return Groups(group, model.spread_m, _walks(model.centres, worlds))
    return _walks(model, worlds) if isinstance(model, Walk) else model


def _walks(walk: Walk, worlds: int) -> Walk:
    return Walk(np.tile(walk.speed_m_per_s, worlds), walk.pause_s, walk.area_m, walk.radius_m)
