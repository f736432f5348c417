"""The servers that users' tasks pass, and the sending of each task on its way."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise
from math import ulp
from typing import Any

import numpy as np

from sim.arrays import Floats, Ints, sealed
from sim.engine.battery import Battery
from sim.engine.network import DISCIPLINES
from sim.engine.piece import Hop, Piece
from sim.engine.server import InfiniteServer
from sim.engine.task import Task, User
from sim.engine.uplink import Uplink, Upload
from sim.engine.world import World
from sim.physics.routes import RelayRoutes
from sim.physics.users import DROPPED_AT, Allocation, uplink_bps
from sim.scenario.user_tasks import NewTasks


class Dispatcher:
    """It has the users' own processes, the uplinks and the stations' CPUs. The network has all the rest."""

    def __init__(self, world: World, on_empty: Callable[[int], None]) -> None:
        scenario, clock = world.scenario, world.clock
        assert scenario.users
        self._world, self._users, self._queues = world, scenario.users, scenario.queueing != "none"
        cpu_type, nodes = DISCIPLINES[scenario.queueing][1], len(scenario.users.server_hz)
        self.users = []
        for user in range(self._users.count):
            charge_j = self._users.battery_j
            battery = (
                None if charge_j is None else Battery(clock, charge_j.item(user), partial(on_empty, user))
            )
            radio = None if self._queues else InfiniteServer(clock, battery)
            self.users.append(User(battery, cpu_type(clock, battery), radio))
        self.open: list[dict[Task, None]] = [{} for _ in self.users]
        """Each user's tasks that are under way, as an ordered set."""
        self.open_bits = [0.0] * len(self.users)
        self._uplinks = [Uplink(clock, self._users.radio, node) for node in range(nodes * self._queues)]
        self._cpus = [cpu.server for cpu in world.network.cpus]
        self._cpus += [cpu_type(clock, None) for _ in range(scenario.stations.count)]
        of_uavs = self._users.uav_j_per_cycle[: scenario.uavs.count]
        server_w = np.append(of_uavs, scenario.stations.j_per_cycle) * self._users.server_hz
        self._server_hz, self._server_w = self._users.server_hz.tolist(), server_w.tolist()
        self._routes = RelayRoutes(np.zeros((nodes, nodes)))
        self._link_j_per_bit: Floats | None = None
        self._idle = sealed(np.zeros((nodes, nodes)))

    def follow(self, gain: Floats) -> None:
        """Take the gains and the links of the slot that is about to be shown."""
        for uplink in self._uplinks:
            uplink.follow(gain)
        network = self._world.network
        if network.j_per_bit is not self._link_j_per_bit:
            if not np.array_equal(network.s_per_bit, self._routes.link_s_per_bit):
                self._routes = RelayRoutes(network.s_per_bit)
            self._link_j_per_bit = network.j_per_bit
            self._relay_j_per_bit = self._routes.total(network.j_per_bit)

    def state(self, user: Ints) -> dict[str, Any]:
        """The fields of an observation that tell of routes, queues and batteries, for tasks of these users."""
        local_s, uplink_s, server_s, relay_s = np.zeros(len(user)), self._idle[0], self._idle[0], self._idle
        if self._queues:
            local_s = np.array([self.users[one].cpu.remaining_s() for one in user.tolist()])
            uplink_s = np.array([uplink.remaining_s() for uplink in self._uplinks])
            server_s = np.array([cpu.remaining_s() for cpu in self._cpus])
            if (link_s := self._world.network.link_backlog_s()) is not None:
                relay_s = self._routes.total(link_s)
        battery_j = np.full(len(user), np.inf)
        if self._users.battery_j is not None:
            battery_j[:] = [battery.charge_j for one in user.tolist() if (battery := self.users[one].battery)]
        return {
            "relay_s_per_bit": self._routes.s_per_bit,
            "relay_j_per_bit": self._relay_j_per_bit,
            "battery_j": battery_j,
            "local_backlog_s": local_s,
            "uplink_backlog_s": uplink_s,
            "relay_backlog_s": relay_s,
            "server_backlog_s": server_s,
        }

    def start(self, new: NewTasks, allocation: Allocation, gain: Floats) -> list[Task]:
        """Start a slot's tasks. One that has neither a clock nor a server is of a user whose battery is empty."""
        slot, end, tasks = self._world.slot, self._end, []
        rate_bps = uplink_bps(self._users.radio, allocation.power_w, gain)
        columns = new.user, new.bits, new.cycles, self._users.capacitance[new.user], rate_bps, *allocation
        for row in zip(*(values.tolist() for values in columns), strict=True):
            user, bits, cycles, capacitance, bps, server, access, offloaded, hz, power_w, airtime, share = row
            task, own, per_bit = Task(slot, user, bits, end), self.users[user], cycles / bits
            tasks.append(task)
            self.open[user][task] = None
            self.open_bits[user] += bits
            if offloaded < 1 and hz:
                route = (Hop(own.cpu, per_bit / hz, capacitance * hz**3),)
                task.local = Piece(slot, (1 - offloaded) * bits, route, task.piece_ends)
                own.cpu.put(task.local)
            if offloaded:
                up = Hop(own.radio or self._uplinks[access], 1 / (airtime * bps), airtime * power_w)
                server_hz, server_w = share * self._server_hz[server], share * self._server_w[server]
                cpu = Hop(self._cpus[server], per_bit / server_hz, server_w)
                task.nodes, links = (access,), []
                if access != server:
                    task.nodes = tuple(self._routes.nodes(access, server))
                    links = [self._world.network.link(*ends) for ends in pairwise(task.nodes)]
                task.upload = upload = Upload(slot, offloaded * bits, (up, *links, cpu), task.piece_ends)
                upload.user, upload.battery = user, own.battery
                up.server.put(upload)
            elif not hz:
                task.lose("user_battery_empty")
        if self._users.tasks.drop_late:
            self._set_deadlines(new, tasks)
        return tasks

    def stop_user(self, user: int, cause: str) -> None:
        """Lose the tasks that still need a user's CPU or radio."""
        for task in list(self.open[user]):
            if task.local or (task.upload and task.upload.hop == 0):
                task.lose(cause)

    def _set_deadlines(self, new: NewTasks, tasks: list[Task]) -> None:
        clock = self._world.clock
        due_s = new.created_s + new.deadline_s * DROPPED_AT
        for task, at_s in zip(tasks, due_s.tolist(), strict=True):
            clock.timeout(max(0.0, at_s + 4 * ulp(at_s) - clock.now), task).callbacks.append(_drop)

    def _end(self, task: Task) -> None:
        task.ended_s = self._world.clock._now
        del self.open[task.user][task]
        self.open_bits[task.user] -= task.bits
        self._world.ledger.settle(task.slot, task.bits if task.outcome == "done" else 0.0)


def _drop(deadline: Any) -> None:
    task: Task = deadline.value
    if task.local or task.upload:
        task.lose("dropped")
