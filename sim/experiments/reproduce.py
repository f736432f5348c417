"""`reproduce`: a paper's experiments as comparisons, and its claims beside what they measure."""

import os
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from sim.errors import InputError
from sim.experiments.job import Failure
from sim.progress import Progress, silent
from sim.results.folder import claim, write_whole

if TYPE_CHECKING:
    import pandas as pd

    from sim.analysis import Section

COPY = "study.toml"


@dataclass(frozen=True)
class Reproduction:
    folder: Path
    claims: "pd.DataFrame"
    """What `claims.csv` holds."""
    sections: "list[Section]"
    """The budget and the claims, as they are shown."""
    failures: dict[str, Failure]
    """By the run's folder, inside `folder`."""
    report: Path

    def __repr__(self) -> str:
        return f"<Reproduction of {len(self.claims)} claims, in {self.folder}>"


def reproduce(
    study: str | os.PathLike[str],
    *,
    quick: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    out: str | os.PathLike[str],
    resume: bool = False,
    progress: Progress = silent,
) -> Reproduction:
    """Run `swarm`, `cell` or a study file into `out`. The other arguments are those of `compare`."""
    from sim.experiments.study.file import find_study, plan_study

    path = find_study(Path(study))
    spec, plans = plan_study(path, quick, progress)

    from sim.experiments.folder import REPORT, open_comparison, write_reports, writing
    from sim.experiments.study.page import write_findings
    from sim.experiments.workers import open_workers, run_all

    folder = Path(out).expanduser()
    begun = os.path.exists(folder / COPY)  # noqa: PTH110, as `claim` explains a bad path
    if begun and not resume:
        raise InputError(f"{folder} holds a study. Go on with it with --resume, or name a new folder.")
    with (
        open_workers(jobs, scheduler) as workers,
        writing(folder),
        claim(folder, reuse=begun),
        ExitStack() as held,
    ):
        if begun and (others := {one.parent.name for one in folder.glob("*/comparison.json")} - set(plans)):
            raise InputError(
                f"{folder} holds a different study, with the experiment {min(others)}. Name a new folder."
            )
        comparisons = {
            name: held.enter_context(open_comparison(folder / name, plans[name], resume)) for name in plans
        }
        write_whole(folder / COPY, path.read_bytes())
        run_all(workers, list(comparisons.values()), progress)
        write_reports(list(comparisons.values()), progress)
        claims, sections = write_findings(folder, spec, comparisons, quick)
    failures = {
        f"{name}/runs/{run}": one
        for name, comparison in comparisons.items()
        for run, one in comparison.failures.items()
    }
    return Reproduction(folder, claims, sections, failures, folder / REPORT)
