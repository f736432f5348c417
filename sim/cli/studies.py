"""The commands that make many runs. Like the others, each imports the simulator itself."""

import sys
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sim.cli.arguments import Models, Overrides, Resume, Scenario
from sim.errors import InputError, RunError

if TYPE_CHECKING:
    from sim.experiments.job import Failure

Out = Annotated[Path, typer.Option(metavar="DIR", help="A new or empty folder.")]
Jobs = Annotated[int | None, typer.Option(metavar="N", help="Local processes. Default: one for each core.")]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="A Dask scheduler, whose workers take the runs.")
]


def compare(
    scenario: Scenario,
    out: Out,
    controllers: Annotated[
        list[str] | None,
        typer.Option(
            metavar="A,B,...", help="Names, file.py:Class or module:Class. Join tiers as TIER=A+TIER=B."
        ),
    ] = None,
    policy: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=DIR", help="A stored policy, to compare under that name."),
    ] = None,
    transfer: Annotated[
        bool, typer.Option("--transfer", help="Take policies that were trained on another world.")
    ] = False,
    vary: Annotated[
        list[str] | None, typer.Option(metavar="KEY=V1,V2,...", help="Run with each of a key's values.")
    ] = None,
    seeds: Annotated[
        int, typer.Option(metavar="N", help="How many seeds, from the scenario's own upward.")
    ] = 1,
    overrides: Overrides = None,
    models: Models = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    resume: Resume = False,
    report: Annotated[bool, typer.Option(help="Whether to draw report.html and its figures.")] = True,
) -> None:
    """Run controllers × seeds × varied keys on the same worlds, and report on them."""
    from sim import analysis, api
    from sim.cli import display

    with display.progress_bars() as progress:
        found = api.compare(
            scenario,
            ",".join(controllers) if controllers else (),
            policies=dict(_named_folders(policy or [])),
            transfer=transfer,
            vary=vary or (),
            seeds=seeds,
            overrides=overrides or (),
            models=models or (),
            jobs=jobs,
            scheduler=scheduler,
            out=out,
            resume=resume,
            report=report,
            progress=progress,
        )
    if len(found.failures) < len(found.runs):
        analysis.print_summary(analysis.load(found.folder))
    _finish(out, found.report, found.failures)


def reproduce(
    study: Annotated[str, typer.Argument(help="swarm, cell, or a study file.")],
    out: Out,
    quick: Annotated[bool, typer.Option("--quick", help="Fewer seeds and slots, and less training.")] = False,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    resume: Resume = False,
) -> None:
    """Run a paper's experiments, and set its claims beside what they measure."""
    from sim import analysis, api
    from sim.cli import display

    with display.progress_bars() as progress:
        found = api.reproduce(
            study, quick=quick, jobs=jobs, scheduler=scheduler, out=out, resume=resume, progress=progress
        )
    budget, claims = found.sections
    analysis.print_sections([budget])
    print(claims.title, claims.sentence, sep="\n", end="\n\n")
    for figure, says, *cells in claims.rows:  # as a table, they would not fit a terminal
        print(f"Figure {figure}: {says}" if figure else says)
        display.print_rows(
            {name: cell for name, cell in zip(claims.headings[2:], cells, strict=True) if cell}, "  "
        )
        print()
    _finish(out, found.report, found.failures)


def _named_folders(arguments: list[str]) -> list[tuple[str, str]]:
    pairs = [argument.partition("=")[::2] for argument in arguments]
    if not all(map(all, pairs)) or len(dict(pairs)) < len(pairs):
        raise InputError(
            "each --policy needs the form NAME=DIR and a name of its own, such as short=policies/a."
        )
    return pairs


def _finish(out: Path, report: Path | None, failures: Mapping[str, "Failure"]) -> None:
    from sim.cli import display

    display.print_rows({"Results": str(out)} | ({"Report": str(report)} if report else {}))
    if failures:
        # One traceback for each kind of fault: a hundred seeds would repeat it.
        kinds = {one.traceback.rstrip().rpartition("\n")[0]: one.traceback for one in failures.values()}
        print(*kinds.values(), sep="", end="", file=sys.stderr)
        lines = [f"  {name}: {failure.message}" for name, failure in sorted(failures.items())]
        count = "1 run" if len(lines) == 1 else f"{len(lines):,} runs"
        raise RunError("\n".join([f"{count} failed, and --resume would try again:", *lines]))
