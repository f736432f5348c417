"""The commands. Each imports the simulator itself, so that `--help` answers at once."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from sim.cli import studies
from sim.cli.arguments import Models, Overrides, Resume, Scenario, Seed

app = typer.Typer(
    help="Simulate UAV-assisted edge computing, beside its exact optimum.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


@app.command()
def run(
    scenario: Scenario,
    controller: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME", help="NAME, TIER=NAME, file.py:Class or module:Class; several joined by +."
        ),
    ] = None,
    overrides: Overrides = None,
    seed: Seed = None,
    models: Models = None,
    policy: Annotated[
        list[Path] | None, typer.Option(metavar="DIR", help="A policy that `train` stored.")
    ] = None,
    transfer: Annotated[
        bool, typer.Option("--transfer", help="Run the policy although it was trained on another world.")
    ] = False,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="A new or empty folder. Default: one under runs/.")
    ] = None,
) -> None:
    """Simulate a scenario. A learner with no --policy is trained first."""
    from sim import api
    from sim.cli import display

    with display.progress_bars() as progress:
        result = api.run(
            scenario,
            controller or (),
            overrides=overrides or (),
            seed=seed,
            models=models or (),
            policy=policy,
            transfer=transfer,
            out=out,
            progress=progress,
        )
    display.print_result(result)


@app.command()
def train(
    scenario: Scenario,
    controller: Annotated[str, typer.Option(metavar="NAME", help="A learner, or several joined by +.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the policy and its checkpoints go.")],
    overrides: Overrides = None,
    seed: Seed = None,
    models: Models = None,
    resume: Resume = False,
) -> None:
    """Train a learner, and store its policy and learning curve."""
    from sim import api
    from sim.cli import display

    with display.progress_bars() as progress:
        folder = api.train(
            scenario,
            controller,
            overrides=overrides or (),
            seed=seed,
            models=models or (),
            out=out,
            resume=resume,
            progress=progress,
        )
    display.print_rows({"Policy": str(folder)})


app.command()(studies.compare)
app.command()(studies.reproduce)


@app.command()
def check(scenario: Scenario, overrides: Overrides = None, seed: Seed = None, models: Models = None) -> None:
    """Validate a scenario, and describe its graph, its load and whether its limit can be met."""
    from sim.api.checking import check
    from sim.cli import display

    found = check(scenario, overrides=overrides or (), seed=seed, models=models or ())
    display.print_rows(found.facts)
    for warning in found.warnings:
        print(f"Warning: {warning}", file=sys.stderr)


@app.command("list")
def list_names() -> None:
    """List the controllers and the shipped scenarios."""
    from sim.cli import display
    from sim.controllers import BUILTINS
    from sim.plugins.catalogue import ENTRY_POINTS
    from sim.plugins.loading import installed_names
    from sim.scenario import shipped
    from sim.tiers import TIERS

    lists = {
        f"{tier.capitalize()} controllers": {one.name: one.summary for one in BUILTINS if one.tier == tier}
        for tier in (one.name for one in TIERS)
    }
    lists["Installed controllers"] = dict.fromkeys(installed_names(ENTRY_POINTS), "")
    lists["Scenarios"] = {
        name: path.read_text(encoding="utf-8").partition("\n")[0].lstrip("# ")
        for name, path in shipped().items()
    }
    for title, rows in lists.items():
        if rows:
            print(title)
            display.print_rows(rows, indent="  ")
