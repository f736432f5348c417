"""`python -m analysis`: argument parsing and exit statuses, nothing else."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from sim import analysis

app = typer.Typer(
    help="Summarise, draw, replay and export simulation results.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

Folders = Annotated[
    list[Path],
    typer.Argument(metavar="DIR...", help="Result folders, comparison folders, or folders of either."),
]
Baseline = Annotated[
    str | None, typer.Option(metavar="NAME", help="Add paired differences against this controller.")
]
Page = Annotated[
    Path | None,
    typer.Option(
        help="An .html file, or a folder for it. Default: inside DIR, or here if there are several."
    ),
]


@app.command()
def summary(folders: Folders, baseline: Baseline = None) -> None:
    """Print means over seeds, with 95 % intervals."""
    analysis.print_summary(analysis.load(*folders), baseline)


@app.command()
def report(
    folders: Folders,
    baseline: Baseline = None,
    out: Page = None,
    all_worlds: Annotated[
        bool,
        typer.Option("--all-worlds", help="Draw every world of a sweep in detail, not just its two ends."),
    ] = False,
) -> None:
    """Write an offline HTML report, and its figures as PDF and PNG."""
    page = _page(out, folders, "report.html")
    print(analysis.report(_load(folders), page, baseline=baseline, all_worlds=all_worlds))


@app.command()
def replay(
    folders: Folders,
    out: Page = None,
    start: Annotated[int, typer.Option(min=0, help="The first slot.")] = 0,
    stop: Annotated[
        int | None, typer.Option(min=1, help="The slot to stop before. Default: the end.")
    ] = None,
) -> None:
    """Write an offline HTML animation of the runs."""
    print(analysis.replay(_load(folders), _page(out, folders, "replay.html"), start=start, stop=stop))


@app.command()
def export(
    folders: Folders,
    baseline: Baseline = None,
    out: Annotated[
        Path | None,
        typer.Option(help="A new folder. Default: export inside DIR, or here if there are several."),
    ] = None,
    tables: Annotated[bool, typer.Option(help="Also write every run's tables.")] = True,
) -> None:
    """Write the summary as CSV, Markdown and LaTeX, and the tables as CSV."""
    print(analysis.export(_load(folders), out or _home(folders) / "export", baseline=baseline, tables=tables))


def _load(folders: list[Path]) -> "analysis.Runs":
    from sim.analysis.text.terminal import print_notes

    runs = analysis.load(*folders)
    print_notes(runs)
    return runs


def _home(folders: list[Path]) -> Path:
    return folders[0] if len(folders) == 1 else Path()


def _page(out: Path | None, folders: list[Path], name: str) -> Path:
    out = out or _home(folders) / name
    return out if out.suffix.lower() in (".html", ".htm") else out / name


def main() -> None:
    """Exit with 0 when done and 2 on bad input; typer itself turns Ctrl-C into 130."""
    try:
        app(prog_name="python -m analysis")
    except (analysis.AnalysisError, OSError) as error:
        named = isinstance(error, OSError) and error.filename and f"{error.filename}: {error.strerror}."
        print(named or error, file=sys.stderr)
        sys.exit(2)
