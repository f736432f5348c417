"""Writes a run as it goes, so that little is lost however it ends."""

import json
import platform
from collections import defaultdict
from collections.abc import Iterable
from importlib.metadata import version
from pathlib import Path
from time import perf_counter, process_time
from types import TracebackType
from typing import Any, Self

import numpy as np

from sim.arrays import Columns
from sim.engine import Account, tables
from sim.errors import RunError
from sim.results.folder import write_whole
from sim.results.metrics import Metrics
from sim.results.result import FORMAT, SUMMARY
from sim.results.tables import write_parts
from sim.scenario import Scenario

BLOCK_ROWS = 16_000
"""Accounts become columns this many rows at a time: enough to spread NumPy's overhead, and still in cache."""
PART_ROWS, PART_S = 400_000, 2.0
LIBRARIES = ("uav-mec-sim", "simpy", "numpy", "networkx", "numba", "scipy", "torch", "cvxpy")


class Recorder:
    """Takes closed slots in any order, and writes them in slot order. Its `with` block decides the status."""

    def __init__(self, folder: Path, scenario: Scenario, heading: dict[str, Any]) -> None:
        self._folder, self._scenario, self._metrics = folder, scenario, Metrics(scenario)
        self.summary: dict[str, Any] = {
            "format": FORMAT,
            "status": "running",
            "scenario": scenario.name,
            "seed": scenario.seed,
            "queueing": scenario.queueing if scenario.links else None,
            "slots": scenario.slots,
            "slot_s": scenario.slot_s,
            "warmup_slots": scenario.warmup_slots,
            "latency_limit_s": scenario.tasks.limit_s if scenario.links else None,
            "slots_recorded": 0,
            "versions": {"python": platform.python_version()} | {name: version(name) for name in LIBRARIES},
            "timing": {},
        } | heading
        self._early: dict[int, Account] = {}
        self._ready: list[Account] = []
        self._blocks: defaultdict[str, list[Columns]] = defaultdict(list)
        self._next_slot = self._ready_rows = self._part_rows = self._parts = 0
        self._node_rows = scenario.uavs.count + (scenario.devices.count if scenario.devices else 0)
        self._reserve = folder / ".reserve"
        self._consistent = True

    def __enter__(self) -> Self:
        self._reserve.write_bytes(bytes(2**17))  # room for the last summary, should the disk fill
        self._started_s, self._started_cpu_s = perf_counter(), process_time()
        self._due_s = self._started_s + PART_S
        self._write_summary()
        return self

    def add(self, closed: Iterable[Account]) -> None:
        self._consistent = False
        self._early.update((account.slot, account) for account in closed)
        while account := self._early.pop(self._next_slot, None):
            self._ready.append(account)
            self._ready_rows += self._node_rows + (len(account.swarm.bits) if account.swarm else 0)
            self._next_slot += 1
            if self._ready_rows >= BLOCK_ROWS:
                self._measure()
            if self._part_rows >= PART_ROWS:
                self._write()
        if perf_counter() >= self._due_s:
            self._write()
        self._consistent = True

    def __exit__(self, _: object, error: BaseException | None, __: TracebackType | None) -> None:
        try:
            if self._consistent:  # what an interruption of `add` left in memory is given up
                self._write()
        except BaseException as late_error:
            error = error or late_error
            raise
        finally:
            if error is None:
                self.summary["status"] = "complete"
            elif isinstance(error, Exception):
                text = str(error) if isinstance(error, RunError) else f"{type(error).__name__}: {error}"
                self.summary |= {"status": "failed", "error": text[:2000]}
            else:
                self.summary["status"] = "interrupted"
            self._reserve.unlink(missing_ok=True)
            self._write_summary()

    def _measure(self) -> None:
        for name, columns in tables(self._ready, self._scenario).items() if self._ready else ():
            self._blocks[name].append(columns)
        self._part_rows += self._ready_rows
        self._ready, self._ready_rows = [], 0

    def _write(self) -> None:
        self._measure()
        if self._blocks:
            part = {
                name: {key: np.concatenate([block[key] for block in blocks]) for key in blocks[0]}
                for name, blocks in self._blocks.items()
            }
            self._blocks.clear()
            write_parts(self._folder, part, self._parts)
            self.summary["slots_recorded"] = self._next_slot
            self._metrics.add(part)
            self._write_summary()
            self._parts, self._part_rows = self._parts + 1, 0
        self._due_s = perf_counter() + PART_S

    def _write_summary(self) -> None:
        self.summary["timing"] |= {
            "wall_s": perf_counter() - self._started_s,
            "cpu_s": process_time() - self._started_cpu_s,
        }
        self.summary["metrics"] = self._metrics.values()
        write_whole(self._folder / SUMMARY, json.dumps(self.summary, indent=2).encode() + b"\n")
