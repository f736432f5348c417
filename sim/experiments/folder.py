"""A comparison's folder: what was planned, what has become of each run, and the report."""

import json
import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib.metadata import version
from itertools import zip_longest
from pathlib import Path
from time import monotonic
from typing import Any

import pandas as pd
from pydantic import BaseModel

from sim import analysis
from sim.analysis.reading.run import read_json, read_run
from sim.errors import InputError
from sim.experiments.job import Failure
from sim.experiments.plan import Plan, PlannedRun
from sim.plugins.fingerprint import digest
from sim.progress import Progress
from sim.results.folder import claim, disk_faults, staged, write_whole
from sim.results.result import FORMAT

MANIFEST, TABLE, REPORT = "comparison.json", "runs.csv", "report.html"


class _Listed(BaseModel):
    run: str
    controller: str
    seed: int
    values: dict[str, Any]
    scenario_digest: str
    code_digest: str


class _Manifest(BaseModel):
    format: int
    version: str
    scenario: str
    varied: list[str]
    runs: list[_Listed]


class ComparisonFolder:
    """A run's own folder says whether it is complete, so nothing is lost with this process."""

    def __init__(self, path: Path, plan: Plan) -> None:
        self.path, self.plan = path, plan
        self.failures: dict[str, Failure] = {}
        self._rows = {run.name: self._row(run) for run in plan.runs}
        self._due_s = 0.0

    @property
    def complete(self) -> set[str]:
        return {name for name, row in self._rows.items() if row["status"] == "complete"}

    def unfinished(self) -> list[PlannedRun]:
        complete = self.complete
        return [run for run in self.plan.runs if run.name not in complete]

    def clear(self, run: PlannedRun) -> Path:
        """The run's place, with nothing left of an earlier attempt."""
        place = self._place(run)
        if place.exists():
            with claim(place, reuse=True):  # refuses one that a process is still writing
                pass
            shutil.rmtree(place)
        return place

    def record(self, run: PlannedRun, failure: Failure | None) -> None:
        with suppress(OSError):
            self._place(run).rmdir()  # if it failed before its first slot
        self._rows[run.name] = self._row(run)
        if failure and self._rows[run.name]["status"] != "complete":
            self.failures[run.name] = failure
            self._rows[run.name] |= {"status": "failed", "error": failure.message}
        if monotonic() >= self._due_s:
            started_s = monotonic()
            self.write_table()
            self._due_s = monotonic() + 20 * (monotonic() - started_s)  # a long table takes 5 % of the time

    def table(self) -> pd.DataFrame:
        rows = []
        for run in self.plan.runs:
            row: dict[str, Any] = {"run": run.name, "controller": run.contender.name, "seed": run.spec.seed}
            for key in self.plan.varied:
                value = run.values.get(key)
                row[key] = json.dumps(value) if isinstance(value, list | dict) else value
            rows.append(row | self._rows[run.name])
        return pd.DataFrame(rows)

    def write_table(self) -> None:
        with staged(self.path / TABLE) as draft:
            analysis.write_csv(self.table().convert_dtypes(), draft)  # whole numbers stay whole beside gaps

    def _place(self, run: PlannedRun) -> Path:
        return self.path / "runs" / run.name

    def _row(self, run: PlannedRun) -> dict[str, Any]:
        try:
            result = read_run(self._place(run), {})
        except analysis.AnalysisError:  # a damaged result is as good as none
            return {"status": "missing", "error": None}
        decisions = {key: seconds for key, seconds in result.summary.timing.items() if "_decision_" in key}
        return {"status": result.status, "error": result.summary.error, **result.summary.metrics, **decisions}


@contextmanager
def open_comparison(path: Path, plan: Plan, resume: bool) -> Iterator[ComparisonFolder]:
    """Take a new folder for this plan or, with `resume`, one that was made for it."""
    manifest = _manifest(plan)
    begun = os.path.exists(path / MANIFEST)  # noqa: PTH110, as `claim` explains a bad path
    if begun and not resume:
        raise InputError(f"{path} holds a comparison. Go on with it with --resume, or name a new folder.")
    with writing(path), claim(path, reuse=begun):
        folder = ComparisonFolder(path, plan)
        earlier = read_json(path / MANIFEST, _Manifest) if begun else manifest
        if differs := _difference(earlier, manifest, folder.complete):
            raise InputError(
                f"{path} holds a different comparison: {differs}. Resume it as it began, or name a new folder."
            )
        write_whole(path / MANIFEST, manifest.model_dump_json(indent=2).encode() + b"\n")
        (path / "runs").mkdir(exist_ok=True)
        for draft in path.glob("runs/.tmp*"):  # a result that was on its way from a cluster
            shutil.rmtree(draft, ignore_errors=True)
        folder.write_table()
        try:
            yield folder
        finally:
            folder.write_table()


@contextmanager
def writing(folder: Path) -> Iterator[None]:
    """Give the faults of the disk and of `analysis` the simulator's own exit statuses."""
    try:
        with disk_faults(folder):
            yield
    except analysis.AnalysisError as error:
        raise InputError(str(error)) from None


def write_reports(folders: Sequence[ComparisonFolder], progress: Progress) -> None:
    """Of each comparison that has a complete run."""
    for done, folder in enumerate(folders):
        progress("Reports", done, len(folders))
        if folder.complete:
            analysis.report(analysis.load(folder.path), folder.path / REPORT)
    progress("Reports", len(folders), len(folders))


def _manifest(plan: Plan) -> _Manifest:
    runs = [
        _Listed(
            run=run.name,
            controller=run.contender.name,
            seed=run.spec.seed,
            values=run.values,
            scenario_digest=run.scenario_digest,
            code_digest=digest([one.digest for one in run.bundles]),
        )
        for run in plan.runs
    ]
    return _Manifest(
        format=FORMAT, version=version("uav-mec-sim"), scenario=plan.scenario, varied=plan.varied, runs=runs
    )


def _difference(begun: _Manifest, wanted: _Manifest, complete: set[str]) -> str | None:
    """A controller's code may change while none of its runs is complete, so that a fault in it can be mended."""

    def outline(manifest: _Manifest) -> dict[str, list[Any]]:
        return {
            "uav-mec-sim": [f"{manifest.version} (format {manifest.format})"],
            "the scenario": [manifest.scenario],
            "the controllers": [*dict.fromkeys(run.controller for run in manifest.runs)],
            "the seeds": [*dict.fromkeys(run.seed for run in manifest.runs)],
            "the varied keys": manifest.varied or ["none"],
        }

    for (what, before), now in zip(outline(begun).items(), outline(wanted).values(), strict=True):
        if before != now:
            return f"it has {what} {', '.join(map(str, before)):.200}, not {', '.join(map(str, now)):.200}"
    for old, new in zip_longest(begun.runs, wanted.runs):
        if not old or not new or (old.run, old.values) != (new.run, new.values):
            return f"it has other values of {', '.join(begun.varied)}"
        if old.scenario_digest != new.scenario_digest:
            return "the scenario's settings or traces are not the same"
        if old.code_digest != new.code_digest and new.run in complete:
            return f"the code of {new.controller}, or a policy or a model, has changed since {new.run} ran"
    return None
