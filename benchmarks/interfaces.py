"""Every controller, command, API call and environment, on a small input and on ten times the usual one.

Each job is a process of its own, so its time includes starting Python. Peak memory needs a POSIX system.
"""

import argparse
import os
import subprocess
import sys
from collections.abc import Iterator
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import NamedTuple

from sim.controllers import BUILTINS

SMALL_SLOTS = 100
SLOW = {"pso": 10, "lra": 30}
"""These run on fewer slots, by this factor: their time is in proportion to the slots, and large."""

API = "from sim import api; api.run('two_tier', overrides=['slots={slots}']).table('slots')"
STEPS = """
from sim.envs import *
env = {env}
parallel = hasattr(env, 'possible_agents')
action = {{a: env.action_space(a).sample() for a in env.possible_agents}} if parallel else env.action_space.sample()
over = True
for _ in range({slots}):
    if over:
        env.reset()
    ended = env.step(action)[2:4]
    over = not env.agents if parallel else any(ended)
"""


class Cost(NamedTuple):
    wall_s: float
    cpu_s: float
    peak_mb: float


def measure(arguments: list[str], folder: str) -> Cost:
    """The cost of `python ARGUMENTS`, which must succeed."""
    start = perf_counter()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, *arguments], cwd=folder, **quiet) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"python {' '.join(arguments)} failed")
    megabyte = 2**20 if sys.platform == "darwin" else 2**10
    return Cost(perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / megabyte)


def jobs(large: bool) -> Iterator[tuple[str, list[str]]]:
    """Each job's name and arguments. docs/performance.md lists the sizes."""
    slots = 10_000 if large else SMALL_SLOTS
    for builtin in BUILTINS:
        scenario, usual = ("eight_uav", 1000) if builtin.tier == "swarm" else ("wpt_thirty", 30_000)
        length = 10 * usual // SLOW.get(builtin.name, 1) if large else SMALL_SLOTS
        command = f"-m sim run {scenario} --controller {builtin.name} --set slots={length}"
        yield f"run {scenario} {builtin.name}", command.split()
    uavs, updates, seeds = (1000, 1000, 30) if large else (8, 10, 1)
    for command in (
        "-m sim --help",
        "-m sim list",
        f"-m sim check large_swarm --set uavs.count={uavs} --set devices.count={10 * uavs}",
        f"-m sim run patrol --set slots={slots} --out patrol",
        f"-m sim train six_uav --controller maddpg --set controllers.maddpg.updates={updates} --out policy",
        f"-m sim compare eight_uav --controllers urm,optimal --seeds {seeds} --out compared",
        *(f"-m analysis {verb} patrol" for verb in ("summary", "report", "replay", "export")),
    ):
        yield " ".join(command.split()[2:4]), command.split()
    yield "api.run two_tier", ["-c", API.format(slots=slots)]
    for env in ("SwarmEnv('eight_uav')", "SwarmParallelEnv('eight_uav_queued')", "CellEnv('wpt_thirty')"):
        yield f"{env}.step", ["-c", STEPS.format(env=env, slots=slots)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="?", default="", help="time only the jobs whose name holds this")
    only = parser.parse_args().only
    print("| Job | Small: s | MB | Large: s | MB |\n|---|---|---|---|---|")
    with TemporaryDirectory() as small, TemporaryDirectory() as large:
        for (name, few), (_, many) in zip(jobs(large=False), jobs(large=True), strict=True):
            if only in name:
                if "--out" not in few and "analysis" not in few:
                    measure(few, small)  # fills the caches of policies and of compiled solvers
                costs = measure(few, small), measure(many, large)
                cells = " | ".join(f"{cost.wall_s:.1f} | {cost.peak_mb:.0f}" for cost in costs)
                print(f"| `{name}` | {cells} |", flush=True)


if __name__ == "__main__":
    main()
