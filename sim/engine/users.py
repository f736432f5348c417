"""The users tier in the engine: each slot's tasks are shown, and sent on the routes that were decided."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from sim.arrays import Bools, Floats, Ints
from sim.control.users import UsersObservation
from sim.engine.dispatch import Dispatcher
from sim.engine.task import Task
from sim.engine.timetable import EventSource, outages
from sim.engine.world import Demand, Processes, Subject, World
from sim.physics.users import LOCAL, Allocation
from sim.scenario.user_slots import offloading_fields, user_slots, with_stations
from sim.scenario.user_tasks import NewTasks


class UsersRecord(NamedTuple):
    """A slot's tasks and what was decided for them. It is complete when they have all ended."""

    task: Ints
    new: NewTasks
    allocation: Allocation
    gain: Floats
    shown: Bools
    """False for a task whose user's battery was empty."""
    tasks: list[Task]


class UsersProcesses(Processes):
    def __init__(self, world: World) -> None:
        super().__init__(world)
        assert self.scenario.users
        self._users = users = self.scenario.users
        self._slots, self._count = user_slots(self.scenario, world.episode), 0
        self._radio = users.radio.for_world()
        self._rng = world.rng("uplinks")
        self._empty, self._on = np.zeros(users.count, bool), np.ones(users.count, bool)
        self.dispatcher = Dispatcher(world, self._battery_empties)

    def event_sources(self) -> list[EventSource]:
        if not (given := self.scenario.random_events and self.scenario.random_events.users):
            return []
        rng, everyone = self.world.rng("failures of users"), np.arange(self._users.count)
        return [outages(rng, self.scenario, given, ("user_off", "user_on"), everyone)]

    def observe(self) -> list[UsersObservation]:
        """A user that is off creates no task. One whose battery is empty does, and loses it unseen."""
        world, now = self.world, next(self._slots)
        world.place("user", now.position_m)
        world.place("station", self.scenario.stations.position_m)
        if "user" in world.changed:
            self._on[:] = True
            self._on[[subject.node for subject in world.down("user")]] = False
        if world.changed & {"uav", "user"} or not self._radio.channel.stateless:
            self._node_m = with_stations(self.scenario, world.fleet.position_m)
            self._alive = world.network.alive()
            gain = self._radio.gain(now.position_m, self._node_m, world.slot, self._rng)
            self._mean_gain = gain * self._alive
        self._gain = self._mean_gain if now.fading is None else self._mean_gain * now.fading
        self.dispatcher.follow(self._gain)
        self._lose_broken_routes()

        self._new = new = now.tasks if self._on.all() else now.tasks.where(self._on[now.tasks.user])
        self._task, self._shown = np.arange(self._count, self._count + len(new.user)), ~self._empty[new.user]
        self._count += len(new.user)
        shown = new if self._shown.all() else new.where(self._shown)
        self.seen = UsersObservation(
            **offloading_fields(self.scenario, shown, world.clock.now),
            **self.dispatcher.state(shown.user),
            gain=self._gain[shown.user],
            slot=world.slot,
            slot_s=self.scenario.slot_s,
            queues=self.scenario.queueing != "none",
            task=self._task[self._shown],
            user=shown.user,
            position_m=now.position_m[shown.user],
            node_position_m=self._node_m,
            alive=self._alive,
        )
        """The slot's tasks, also if there are none."""
        return [self.seen] if len(shown.user) else []

    def act(self, decisions: Sequence[Allocation]) -> None:
        new, record = self._new, self.world.record
        allocation = decisions[0] if decisions else _nowhere(0)
        if not self._shown.all():
            decided, allocation = allocation, _nowhere(len(new.user))
            for values, of_shown in zip(allocation, decided, strict=True):
                values[self._shown] = of_shown
        gain = self._gain[new.user, allocation.access] * (allocation.access != LOCAL)
        record.unsettled += len(new.user)
        record.rows += len(new.user)
        tasks = self.dispatcher.start(new, allocation, gain)
        self._record = UsersRecord(self._task, new, allocation, gain, self._shown, tasks)

    def end_slot(self) -> UsersRecord:
        return self._record

    def demand(self) -> Demand:
        waiting_bits = np.array(self.dispatcher.open_bits).clip(0)
        waiting_bits += np.bincount(self.seen.user, self.seen.bits, len(waiting_bits))
        weight = self._users.weight * (self._on & ~self._empty)
        return Demand(self.world.position_m["user"], weight, waiting_bits)

    def stop(self, subject: Subject, cause: str) -> None:
        """Lose what needed the subject. The network has already lost what was on its own servers."""
        if subject.kind == "uav":
            self._lose(lambda task: subject.node in task.nodes_ahead(), cause)
        elif subject.kind == "link":
            ends = {subject.node, subject.peer}
            self._lose(lambda task: ends in map(set, pairwise(task.nodes_ahead())), cause)
        elif subject.kind == "user":
            self.dispatcher.stop_user(subject.node, cause)

    def _lose_broken_routes(self) -> None:
        """A piece that has yet to cross a link which left the range graph is lost, like those that wait for it."""
        for change in self.world.record.link_changes:
            if not change.up:
                gone = set(zip(change.source.tolist(), change.target.tolist(), strict=True))
                self._lose(partial(_needs_link, gone), "out_of_range")

    def _lose(self, affected: Callable[[Task], bool], cause: str) -> None:
        for task in [task for tasks in self.dispatcher.open for task in tasks if affected(task)]:
            task.lose(cause)

    def _battery_empties(self, user: int) -> None:
        self._empty[user] = True
        self.world.report("user_battery_empty", user)
        self.dispatcher.stop_user(user, "user_battery_empty")


def _needs_link(links: set[tuple[int, int]], task: Task) -> bool:
    return not links.isdisjoint(pairwise(task.nodes_ahead()))


def _nowhere(count: int) -> Allocation:
    """For tasks that never start."""
    return Allocation(np.full(count, LOCAL), np.full(count, LOCAL), *np.zeros((5, count)))
