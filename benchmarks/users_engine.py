"""Users' tasks on the engine: against a plain SimPy model of the same tasks, and from 30 users to 10,000.

The plain model has a process for each piece, and a `Resource` for each CPU and uplink. It draws the same tasks,
positions and gains, and only keeps each task's latency. The engine's time is that of a whole `run`, which also
checks each decision, counts energy and writes the tables.
"""

import argparse
from itertools import islice
from resource import RUSAGE_SELF, getrusage
from tempfile import TemporaryDirectory

import numpy as np
import simpy

from benchmarks.timing import interleaved
from sim import api
from sim.control import UsersController, UsersDecision
from sim.physics.users import uplink_bps
from sim.scenario import Scenario, load
from sim.scenario.user_slots import user_slots

OFFLOADED = 0.7


class BestGain(UsersController):
    def decide(self, seen):
        return UsersDecision(seen.gain.argmax(1), offloaded=OFFLOADED)


def world(name: str, users: int, tasks: int, **more: object) -> Scenario:
    """A shipped scenario with UAVs that hover at random, up to 100 of them, and with the same load on each."""
    uavs, first = min(users // 10, 100), load(name)
    per_slot = users * (0.15 if first.queueing == "fifo" else 1)
    stronger = users / uavs / 10
    keys = {
        "slots": round(tasks / per_slot) + 1,
        "bounds": False,
        "users.count": users,
        "users.motion": None,
        "uavs": {"count": uavs, "positions": "random", "cpu_ghz": 20 * stronger, "capacitance": 5e-30},
        "users.radio.bandwidth_mhz": 10 * stronger,
        "controllers.flight": None,
    }
    return load(first, keys | more)


def plain_simpy(scenario: Scenario) -> float:
    """The tasks' mean latency."""
    users, env, latencies_s = scenario.users, simpy.Environment(), []
    gain = users.radio.gain(users.position_m, scenario.uavs.position_m, 0, None)
    node, rate_bps = gain.argmax(1).tolist(), uplink_bps(users.radio, users.power_w, gain.max(1)).tolist()
    user_hz, server_hz = users.cpu_hz.tolist(), users.server_hz.tolist()
    cpus, uplinks, servers = ([simpy.Resource(env) for _ in one] for one in (user_hz, server_hz, server_hz))

    def piece(*steps):
        for resource, time_s in steps:
            with resource.request() as turn:
                yield turn
                yield env.timeout(time_s)

    def task(user, created_s, bits, cycles):
        upload = uplinks[node[user]], OFFLOADED * bits / rate_bps[user]
        compute = servers[node[user]], OFFLOADED * cycles / server_hz[node[user]]
        local = cpus[user], (1 - OFFLOADED) * cycles / user_hz[user]
        yield env.process(piece(local)) & env.process(piece(upload, compute))
        latencies_s.append(env.now - created_s)

    def slots():
        for now in islice(user_slots(scenario), scenario.slots):
            for row in zip(*(values.tolist() for values in now.tasks[:4]), strict=True):
                env.process(task(*row))
            yield env.timeout(scenario.slot_s)

    env.process(slots())
    env.run()
    return float(np.mean(latencies_s))


def run(scenario: Scenario, controller: object) -> dict:
    with TemporaryDirectory() as folder:
        return api.run(scenario, controller, out=folder).metrics


def against_simpy(users: int, tasks: int, rounds: int) -> None:
    scenario, found = world("hotspots_queued", users, tasks, links=None), {}
    jobs = {
        "engine": lambda: found.update(run(scenario, BestGain)),
        "plain": lambda: found.update(plain=plain_simpy(scenario)),
    }
    seconds = interleaved(jobs, rounds)
    np.testing.assert_allclose(found["task_latency_s"], found["plain"], rtol=1e-9)
    engine, plain = (1e6 * seconds[name] / found["tasks"] for name in jobs)
    print(
        f"{users:6,} users: engine {engine:5.1f} µs a task, plain SimPy {plain:5.1f} µs, ratio {plain / engine:.2f}"
    )


def scaling(name: str, tasks: int, rounds: int) -> None:
    scenarios, counts = {users: world(name, users, tasks) for users in (30, 300, 10_000)}, {}
    jobs = {
        users: lambda users=users: counts.update({users: run(scenarios[users], "greedy")["tasks"]})
        for users in scenarios
    }
    for users, cpu_s in interleaved(jobs, rounds).items():
        print(f"{users:6,} users: greedy on {name}, {1e6 * cpu_s / counts[users]:5.1f} µs a task")


def memory(tasks: int) -> None:
    """The peak is the process's own, so this comes before the rest."""
    for count in (tasks, 4 * tasks):
        run(world("hotspots_queued", 10_000, count), "greedy")
        print(
            f"10,000 users: {getrusage(RUSAGE_SELF).ru_maxrss / 1024:.0f} MiB at the peak after {count:,} tasks"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", type=int, default=100_000)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    for name in ("hotspots", "hotspots_queued"):
        run(world(name, 30, 10), "greedy")  # imports and compiling
    memory(2 * options.tasks)
    for users in (30, 300, 3000):
        against_simpy(users, options.tasks, options.rounds)
    for name in ("hotspots_queued", "hotspots"):
        scaling(name, options.tasks, options.rounds)


if __name__ == "__main__":
    main()
