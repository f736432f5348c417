"""`compare`: controllers × seeds × varied keys, on local processes or on a Dask cluster.

`plan` validates every run, `dispatch` deals them to the workers of a `local` or `cluster` pool, each worker
performs a `job`, and `ledger` keeps the comparison's folder.
"""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from sim.plugins.catalogue import Named
from sim.progress import Progress, silent
from sim.scenario import Source

if TYPE_CHECKING:
    import pandas as pd

    from sim.experiments.comparing.job import Failure


@dataclass(frozen=True)
class Comparison:
    folder: Path
    runs: "pd.DataFrame"
    """What `runs.csv` holds."""
    failures: "dict[str, Failure]"
    """By the name of the run's folder."""
    report: Path | None

    def __repr__(self) -> str:
        return f"<Comparison of {len(self.runs)} runs, {len(self.failures)} failed, in {self.folder}>"


def compare(
    scenario: Source,
    controllers: Named | Iterable[Named],
    *,
    vary: Iterable[str] = (),
    seeds: int = 1,
    overrides: Iterable[str] = (),
    jobs: int | None = None,
    scheduler: str | None = None,
    out: str | os.PathLike[str],
    resume: bool = False,
    report: bool = True,
    progress: Progress = silent,
) -> Comparison:
    """Run each controller on each combination of `vary` (`KEY=V1,V2,...`), with `seeds` seeds from the scenario's.

    The runs go to `jobs` local processes (default: one for each core), or to the Dask cluster of `scheduler`.
    A failed run raises nothing, and is listed in the result. With `resume`, complete runs in `out` are kept.
    """
    from sim.experiments.comparing.plan import make_plan

    plan = make_plan(scenario, controllers, vary, seeds, overrides, progress)

    # These bring pandas, which a refusal need not wait for.
    from sim.experiments.comparing.dispatch import dispatch, open_pool
    from sim.experiments.comparing.ledger import REPORT, open_ledger, write_reports

    folder = Path(out).expanduser()
    with open_pool(jobs, scheduler) as pool, open_ledger(folder, plan, resume) as ledger:
        dispatch(pool, [ledger], progress)
        if report:
            write_reports([ledger], progress)
    return Comparison(
        folder, ledger.table(), ledger.failures, folder / REPORT if report and ledger.complete else None
    )
