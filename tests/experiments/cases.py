"""A small comparison with a trace and a user's own files, and ways to watch it from outside."""

import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd

from sim import api

SCENARIO = """
slots = 12
queueing = "fifo"
[uavs]
count = 4
cpu_ghz = { uniform = [2.0, 4.0] }
[links]
[tasks]
size_mbit = { trace = "tasks.csv" }
latency_limit_s = 9.0
"""
BESIDE = "KEPT = 0.5\n"
CONTROLLERS = """
import os, time
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_info

from sim.control import Options, SwarmController
from sim.physics.arrivals import ArrivalModel


class Steady(ArrivalModel):
    def task_bits(self, slots, count, rng):
        from beside import KEPT

        return np.full((len(slots), count), 1e6 + 2e6 * KEPT)


class Mine(SwarmController):
    def decide(self, seen):
        from beside import KEPT

        shares = seen.in_range * self.rng.random(seen.in_range.shape)
        return KEPT * np.eye(len(shares)) + (1 - KEPT) * shares / shares.sum(axis=1, keepdims=True)

    def notes(self):
        self.threads = getattr(self, "threads", 0) or max(one["num_threads"] for one in threadpool_info())
        return {"threads": self.threads}


class WatchedOptions(Options):
    folder: str


class Watched(SwarmController):
    '''Logs each start. In slot 3 of seed N it does what the file `order-N` says, for as long as that exists.'''

    options_type = WatchedOptions

    def start(self):
        with Path(self.options.folder, "starts").open("a") as log:
            log.write(f"{self.scenario.seed} {os.getpid()}\\n")

    def decide(self, seen):
        order = Path(self.options.folder, f"order-{self.scenario.seed}")
        if seen.slot >= 3 and order.exists():
            if order.read_text() == "raise":
                raise ZeroDivisionError("as ordered")
            if order.read_text() == "crash":
                os._exit(9)
            time.sleep(0.1 if order.read_text() == "dawdle" else 60)
        return np.eye(len(seen.task_bits))
"""


def write_case(folder: Path) -> Path:
    folder.mkdir(exist_ok=True)
    np.savetxt(folder / "tasks.csv", np.random.default_rng(0).uniform(5, 20, (600, 4)), delimiter=",")
    for name, text in {"world.toml": SCENARIO, "mine.py": CONTROLLERS, "beside.py": BESIDE}.items():
        (folder / name).write_text(text)
    return folder


def compare_mine(case: Path, out: Path, **where):
    controllers = ["urm", f"{case / 'mine.py'}:Mine"]
    vary = ["links.range_m=100,150"]
    return api.compare(case / "world.toml", controllers, vary=vary, seeds=2, out=out, report=False, **where)


def watched(case: Path, *more: str) -> list[str]:
    """The command that runs `Watched` with three seeds into `case / "out"`."""
    return [
        *(sys.executable, "-m", "sim", "compare", str(case / "world.toml"), "--seeds", "3", "--no-report"),
        *("--controllers", f"{case / 'mine.py'}:Watched", "--set", f"controllers.watched.folder='{case}'"),
        *("--set", "slots=600", "--out", str(case / "out"), *more),
    ]


def compare_watched(case: Path, **how):
    """The same in this process."""
    overrides = [f"controllers.watched.folder='{case}'", "slots=600"]
    controller = f"{case / 'mine.py'}:Watched"
    return api.compare(
        case / "world.toml", controller, seeds=3, overrides=overrides, out=case / "out", report=False, **how
    )


def starts(case: Path) -> list[tuple[int, int]]:
    """The seed and the process of each run that `Watched` began."""
    lines = (case / "starts").read_text().splitlines() if (case / "starts").exists() else []
    return [(int(seed), int(process)) for seed, process in map(str.split, lines)]


def assert_same_metrics(first, second):
    untimed = [one.runs.loc[:, ~one.runs.columns.str.contains("_decision_")] for one in (first, second)]
    pd.testing.assert_frame_equal(*untimed, check_exact=True)


def statuses(out: Path) -> list[str]:
    return list(pd.read_csv(out / "runs.csv")["status"])


def until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "the wait ran out"
        time.sleep(0.05)
    return found


def launch(command: list[str], **options) -> subprocess.Popen:
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options)
