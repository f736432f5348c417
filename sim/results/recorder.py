"""Writes a run as it goes, so that little is lost however it ends."""

import json
import platform
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from time import perf_counter, process_time
from types import TracebackType
from typing import Any, Self

import numpy as np

from sim.arrays import Columns
from sim.engine import SlotRecord
from sim.engine.columns import TierColumns, tables
from sim.errors import RunError
from sim.results.folder import write_whole
from sim.results.metrics import Histogram, Meter
from sim.results.result import FORMAT, SUMMARY, Result
from sim.results.system import SystemMeter
from sim.results.tables import write_parts
from sim.scenario import Scenario

BLOCK_ROWS = 6_000
"""Records become columns this many rows at a time: enough to spread NumPy's overhead, and still in cache."""
PART_ROWS, PART_S = 400_000, 2.0
"""A part of each table is written after this many rows, or this many seconds."""
LIBRARIES = ("uav-mec-sim", "simpy", "numpy", "networkx", "numba", "scipy", "torch", "cvxpy")


class Recorder:
    """Takes closed slots in any order, and writes them in slot order. Its `with` block decides the status."""

    def __init__(
        self,
        folder: Path,
        scenario: Scenario,
        columns: Sequence[TierColumns],
        meters: Sequence[Meter],
        heading: dict[str, Any],
    ) -> None:
        """`columns` and `meters` are those of the scenario's tiers, and `heading` is added to the summary."""
        self._folder, self._scenario, self._columns = folder, scenario, columns
        self._meters = [*meters, SystemMeter(scenario, meters)]
        self._decision_s: defaultdict[str, Histogram] = defaultdict(Histogram)
        self._first_notes: list[str] = heading.get("notes", [])
        self.summary: dict[str, Any] = {
            "format": FORMAT,
            "status": "running",
            "scenario": scenario.name,
            "seed": scenario.seed,
            "queueing": None,
            "slots": scenario.slots,
            "slot_s": scenario.slot_s,
            "warmup_slots": scenario.warmup_slots,
            "latency_limit_s": None,
            "slots_recorded": 0,
            "versions": {"python": platform.python_version()} | {name: version(name) for name in LIBRARIES},
            "timing": {},
        } | heading
        for meter in meters:
            self.summary |= meter.settings()
        self._early: dict[int, SlotRecord] = {}
        """Slots that closed before an earlier one did."""
        self._ready: list[SlotRecord] = []
        self._blocks: defaultdict[str, list[Columns]] = defaultdict(list)
        self._next_slot = self._ready_rows = self._part_rows = self._parts = 0
        self._reserve = folder / ".reserve"
        self._consistent = True

    def __enter__(self) -> Self:
        self._reserve.write_bytes(bytes(2**17))  # room for the last summary, should the disk fill
        self._started_s, self._started_cpu_s = perf_counter(), process_time()
        self._due_s = self._started_s + PART_S
        self._read_meters()
        self._write_summary()
        return self

    def add(self, closed: Iterable[SlotRecord]) -> None:
        self._consistent = False
        for record in closed:
            self._early[record.slot] = record
        while due := self._early.pop(self._next_slot, None):
            self._ready.append(due)
            self._ready_rows += due.rows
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

    def result(self) -> Result:
        summary, warmup = self.summary, self._scenario.warmup_slots
        length = f"{summary['slots'] - warmup:,} slots" + (f", after {warmup:,} of warm-up" if warmup else "")
        lines = {"Run": f"{summary['label']} on {summary['scenario']}, seed {summary['seed']}, {length}"}
        for meter in self._meters:
            lines |= meter.describe(summary["metrics"])
        return Result(self._folder, summary, lines)

    def _measure(self) -> None:
        if not (records := self._ready):
            return
        block = tables(records, self._scenario, self._columns)
        for name, columns in block.items():
            self._blocks[name].append(columns)
        for meter in self._meters:
            meter.add(block, records)
        for tier in records[0].tiers:
            times_s = [record.decision_s[tier] for record in records if tier in record.decision_s]
            self._decision_s[tier].add(np.array(times_s))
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
            self._read_meters()  # only now, so that the metrics cover what is on disk
            self._write_summary()
            self._parts, self._part_rows = self._parts + 1, 0
        self._due_s = perf_counter() + PART_S

    def _read_meters(self) -> None:
        metrics = {name: value for meter in self._meters for name, value in meter.values().items()}
        declared = {name: metric for meter in self._meters for name, metric in meter.declared.items()}
        self.summary |= {
            "notes": self._first_notes + [note for meter in self._meters for note in meter.notes()],
            "metrics": metrics,
            "definitions": {name: asdict(metric) for name, metric in declared.items() if name in metrics},
        }
        for tier, times in self._decision_s.items():
            self.summary["timing"] |= {
                f"{tier}_decision_median_s": times.quantile(0.5),
                f"{tier}_decision_p99_s": times.quantile(0.99),
            }

    def _write_summary(self) -> None:
        self.summary["timing"] |= {
            "wall_s": perf_counter() - self._started_s,
            "cpu_s": process_time() - self._started_cpu_s,
        }
        write_whole(self._folder / SUMMARY, json.dumps(self.summary, indent=2).encode() + b"\n")
