"""The arguments that several commands share."""

from typing import Annotated

import typer

Scenario = Annotated[str, typer.Argument(help="A scenario file, or a shipped name such as eight_uav.")]
Overrides = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Replace a key's value, which is TOML or a bare word."),
]
Models = Annotated[
    list[str] | None,
    typer.Option("--model", metavar="KEY=CLASS", help="Your own model, as tasks.arrivals=file.py:Class."),
]
Seed = Annotated[int | None, typer.Option(metavar="N", help="Replace the scenario's seed.")]
Resume = Annotated[bool, typer.Option("--resume", help="Go on with the work that --out holds.")]
