"""`python -m analysis`: argument parsing and exit statuses, nothing else."""

import sys
import warnings
from pathlib import Path
from typing import Annotated, Any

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
    str | None,
    typer.Option(metavar="NAME", help="The controller that the others are paired with. Default: the first."),
]
Page = Annotated[
    Path | None,
    typer.Option(
        help="An .html file, or a folder for it. Default: inside DIR, or here if there are several."
    ),
]
Names = Annotated[
    list[str] | None,
    typer.Option(
        "--name", metavar="OURS=YOURS", help="Your own name for a controller, a metric or a varied key."
    ),
]
Controllers = Annotated[
    list[str] | None, typer.Option(metavar="A,B,...", help="Show only these controllers, in this order.")
]
Where = Annotated[
    list[str] | None,
    typer.Option(metavar="KEY=VALUE", help="Show only the runs with this value of a varied key."),
]


@app.command()
def summary(folders: Folders, baseline: Baseline = None) -> None:
    """Print means over seeds, with 95 % intervals, and say which controller is best."""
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
def plot(
    folders: Folders,
    metric: Annotated[str, typer.Option(metavar="NAME", help="What to draw, such as latency_s.")],
    over: Annotated[
        str | None,
        typer.Option(
            metavar="AXIS",
            help="A varied key, time, training or controllers. Default: the varied key, or else controllers.",
        ),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(help="A .pdf, .svg or .png file. Default: METRIC.pdf, placed as the report is."),
    ] = None,
    width: Annotated[int, typer.Option(min=1, max=2, help="The width, in a journal's columns.")] = 1,
    names: Names = None,
    xlabel: Annotated[str | None, typer.Option(help="The horizontal axis's label.")] = None,
    ylabel: Annotated[str | None, typer.Option(help="The vertical axis's label.")] = None,
    controllers: Controllers = None,
    where: Where = None,
    baseline: Baseline = None,
    window: Annotated[
        int | None, typer.Option(min=1, help="Slots in a moving average over time. Default: 2 % of the run.")
    ] = None,
    log: Annotated[bool, typer.Option("--log", help="Make the vertical axis logarithmic.")] = False,
) -> None:
    """Draw one metric in one panel, for a paper."""
    runs = _load(folders)
    out = out or _home(folders) / f"{metric}.pdf"
    choices = _choices(runs, names, controllers, where)
    choices.update(baseline=baseline, width=width)
    analysis.plot(
        runs, metric, over, out=out, xlabel=xlabel, ylabel=ylabel, window=window, log=log, **choices
    )
    print(out)


@app.command()
def table(
    folders: Folders,
    columns: Annotated[
        str,
        typer.Option(metavar="A,B,...", help="Metrics or margins. Default: those that rank the controllers."),
    ] = "",
    names: Names = None,
    controllers: Controllers = None,
    where: Where = None,
    baseline: Baseline = None,
    caption: Annotated[str | None, typer.Option(help="The caption.")] = None,
    label: Annotated[str | None, typer.Option(help="The label, such as tab:energy.")] = None,
    width: Annotated[
        int | None,
        typer.Option(min=1, max=2, help="The width, in a journal's columns. Default: 1 if it fits."),
    ] = None,
    out: Annotated[Path | None, typer.Option(help="A .tex file. Default: standard output.")] = None,
) -> None:
    """Make one LaTeX table for a paper, with the best values in bold."""
    runs = _load(folders)
    choices = _choices(runs, names, controllers, where)
    choices.update(baseline=baseline, width=width)
    text = analysis.latex_table(runs, _listed(columns), out=out, caption=caption, label=label, **choices)
    print(out or text.rstrip())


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


def _choices(
    runs: "analysis.Runs", names: list[str] | None, controllers: list[str] | None, where: list[str] | None
) -> dict[str, Any]:
    """A controller's own name may hold commas and equals signs, so it is looked for first."""
    from sim.analysis.reading.groups import called

    def pair(text: str, option: str) -> tuple[str, str]:
        starts = [text[:place] for place, character in enumerate(text) if character == "="]
        if not starts:
            raise analysis.AnalysisError(
                f"{option} {text} has no equals sign. Give it as {option} NAME=VALUE."
            )
        key = next((name for name in reversed(starts) if called(name, runs.groups)), starts[0])
        return key, text[len(key) + 1 :]

    return {
        "names": dict(pair(text, "--name") for text in names or ()),
        "where": dict(pair(text, "--where") for text in where or ()),
        "controllers": [
            name
            for text in controllers or ()
            for name in ([text] if called(text, runs.groups) else _listed(text))
        ],
    }


def _listed(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


def _home(folders: list[Path]) -> Path:
    return folders[0] if len(folders) == 1 else Path()


def _page(out: Path | None, folders: list[Path], name: str) -> Path:
    out = out or _home(folders) / name
    return out if out.suffix.lower() in (".html", ".htm") else out / name


def main() -> None:
    """Exit with 0 when done and 2 on bad input; typer itself turns Ctrl-C into 130."""
    warnings.formatwarning = lambda message, *_, **__: f"Warning: {message}\n"
    try:
        app(prog_name="python -m analysis")
    except (analysis.AnalysisError, OSError) as error:
        if isinstance(error, OSError) and error.filename:
            print(f"{error.filename}: {error.strerror}.", file=sys.stderr)
        else:
            print(error, file=sys.stderr)
        sys.exit(2)
