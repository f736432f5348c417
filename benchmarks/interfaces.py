"""The CPU time and the peak memory of every command and environment, on a small input and on a large one.

Each job is a process of its own, so its time includes starting Python. Peak memory needs a POSIX system.
"""

import argparse
import os
import subprocess
import sys
from collections.abc import Iterator
from tempfile import TemporaryDirectory
from typing import NamedTuple

STEPS = """
import gymnasium, sim.envs
env = gymnasium.make("uav_mec_sim/{name}-v0", scenario="{scenario}")
action, over = env.action_space.sample(), True
for _ in range({steps}):
    if over:
        env.reset()
    over = any(env.step(action)[2:4])
"""
ENVIRONMENTS = {"Swarm": "eight_uav_queued", "Cell": "wpt_thirty", "Users": "hotspots", "Flight": "wpt_field"}


class Cost(NamedTuple):
    cpu_s: float
    peak_mb: float


def measure(arguments: list[str], folder: str) -> Cost:
    """The cost of `python ARGUMENTS`, which must succeed."""
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, *arguments], cwd=folder, **quiet) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"python {' '.join(arguments)} failed")
    megabyte = 2**20 if sys.platform == "darwin" else 2**10
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / megabyte)


def jobs(large: bool) -> Iterator[tuple[str, list[str]]]:
    """Each job's name and arguments. docs/performance.md lists the sizes."""
    slots, uavs, updates, seeds = (3000, 1000, 1000, 30) if large else (1, 8, 10, 1)
    for command in (
        "--help",
        "list",
        f"check large_swarm --set uavs.count={uavs} --set devices.count={10 * uavs}",
        f"run eight_uav --controller urm --set slots={slots}",
        f"run wpt_thirty --set slots={slots}",
        f"run hotspots --set slots={slots}",
        f"run patrol --set slots={slots} --out patrol",
        f"train six_uav --controller maddpg --set controllers.maddpg.updates={updates} --out policy",
        f"compare eight_uav --controllers urm,optimal --seeds {seeds} --jobs 1 --no-report --out compared",
        *(f"{verb} patrol" for verb in ("summary", "report", "replay", "export")),
        "plot patrol --metric rate_bps --over time",
        "table compared",
    ):
        yield " ".join(command.split()[:2]), ["-m", "sim", *command.split()]
    for name, scenario in ENVIRONMENTS.items():
        yield f"{name}-v0 on {scenario}", ["-c", STEPS.format(name=name, scenario=scenario, steps=slots)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="?", default="", help="time only the jobs whose name holds this")
    only = parser.parse_args().only
    print("| Job | Small: s | MB | Large: s | MB |\n|---|---|---|---|---|")
    with TemporaryDirectory() as small, TemporaryDirectory() as large:
        for (name, few), (_, many) in zip(jobs(large=False), jobs(large=True), strict=True):
            if only in name:
                if name.startswith(("check", "run")) and "--out" not in few:
                    measure(few, small)  # fills the cache of compiled solvers
                costs = measure(few, small), measure(many, large)
                cells = " | ".join(f"{cost.cpu_s:.1f} | {cost.peak_mb:.0f}" for cost in costs)
                print(f"| `{name}` | {cells} |", flush=True)


if __name__ == "__main__":
    main()
