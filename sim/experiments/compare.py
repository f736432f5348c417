"""`compare`: controllers × seeds × varied keys, on local processes or on a Dask cluster."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from sim import analysis
from sim.experiments.contenders import Policies, read_contenders
from sim.experiments.job import Failure
from sim.experiments.plan import make_plan
from sim.experiments.variation import Vary
from sim.plugins.catalogue import Named
from sim.plugins.models import Models
from sim.progress import Progress, silent
from sim.scenario import Overrides, Source

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Comparison:
    folder: Path
    runs: "pd.DataFrame"
    """What `runs.csv` holds."""
    failures: dict[str, Failure]
    """By the name of the run's folder."""
    report: Path | None

    def __repr__(self) -> str:
        return f"<Comparison of {len(self.runs)} runs, {len(self.failures)} failed, in {self.folder}>"

    def _repr_html_(self) -> str:
        """For a notebook: the summary's tables, and the runs that failed."""
        failed = self.runs.loc[self.runs["status"] != "complete", ["run", "error"]]
        summary = analysis.load(self.folder)._repr_html_() if len(failed) < len(self.runs) else ""
        return summary + (failed.to_html(index=False, max_rows=20) if len(failed) else "")


def compare(
    scenario: Source,
    controllers: Named | Iterable[Named] = (),
    *,
    policies: Policies | None = None,
    transfer: bool = False,
    vary: Vary = (),
    seeds: int | Iterable[int] = 1,
    overrides: Overrides = (),
    models: Models = (),
    jobs: int | None = None,
    scheduler: str | None = None,
    out: str | os.PathLike[str],
    resume: bool = False,
    report: bool = True,
    progress: Progress = silent,
) -> Comparison:
    """Run each controller, and each stored policy under its name, on each combination of `vary`.

    `vary` is a dictionary of keys and their values, or strings `KEY=V1,V2,...`. `seeds` is a list, or how many to
    take from the scenario's own upward. The runs go to `jobs` local processes (default: one for each core), or to
    the Dask cluster of `scheduler`. A failed run raises nothing, and is listed in the result. With `resume`,
    complete runs in `out` are kept. `transfer`, `overrides` and `models` are as for `run`.
    """
    contenders = read_contenders(controllers, policies or {}, transfer)
    plan = make_plan(scenario, contenders, vary, seeds, overrides, progress, models)

    # These bring pandas, which a refusal need not wait for.
    from sim.experiments.folder import REPORT, open_comparison, write_reports
    from sim.experiments.workers import open_workers, run_all

    path = Path(out).expanduser()
    with open_workers(jobs, scheduler) as workers, open_comparison(path, plan, resume) as folder:
        run_all(workers, [folder], progress)
        if report:
            write_reports([folder], progress)
    page = path / REPORT if report and folder.complete else None
    return Comparison(path, folder.table(), folder.failures, page)
