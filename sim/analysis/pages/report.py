"""The report: the answer, the figures and the tables on one page, which holds all that it offers to save."""

import base64
from collections.abc import Iterable, Sequence
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from sim.analysis.errors import AnalysisError
from sim.analysis.figures.catalogue import PlannedFigure, catalogue
from sim.analysis.figures.files import save
from sim.analysis.figures.style import house_style, styles_of
from sim.analysis.pages.files import SIGNATURE, is_signed, refuse_unsigned, write_page
from sim.analysis.pages.replay import replay
from sim.analysis.reading.groups import Runs
from sim.analysis.reading.settings import gather
from sim.analysis.tables.answer import answers
from sim.analysis.tables.overview import INTERVALS, summary_sections
from sim.analysis.tables.section import Section, slug
from sim.analysis.text.latex import PACKAGES, latex_float
from sim.analysis.text.spreadsheet import section_csv

_SUFFIXES = (".png", ".pdf")


class _Shown(NamedTuple):
    plan: PlannedFigure
    caption: str
    png_base64: str
    pdf_base64: str


def report(
    runs: Runs,
    out: str | PathLike[str],
    sections: Iterable[tuple[str, str, pd.DataFrame]] = (),
    *,
    title: str | None = None,
    introduction: str = "",
    baseline: str | None = None,
    all_worlds: bool = False,
) -> Path:
    """Write the page `out` and its figures. `title`, `introduction` and `sections` lead the page.

    Controllers are paired with `baseline`, or else with the first of them. The replay is written beside the page.
    """
    page = Path(out)
    prefix = "" if page.stem == "report" else f"{page.stem}-"
    baseline = baseline or runs.first_controller
    tables = summary_sections(runs, baseline)
    plans = catalogue(runs, all_worlds)
    refuse_unsigned(page)
    shown = _write_figures(plans, page.with_name(f"{prefix}figures"))
    styles = styles_of(runs.groups)
    drawn_worlds = {plan.chapter for plan in plans} & set(runs.worlds)
    write_page(
        page,
        "report.html",
        title=title or ", ".join(dict.fromkeys(group.scenario for group in runs.groups)),
        introduction=introduction,
        leading=[Section._make(section) for section in sections],
        answers=answers(runs, baseline),
        runs=runs,
        tables=tables,
        intervals=INTERVALS,
        chapters=gather(shown, lambda figure: figure.plan.chapter),
        undrawn_worlds=len(runs.worlds) - len(drawn_worlds),
        replay=_write_replay(runs, page.with_name(f"{prefix}replay.html")),
        colours={group.name: styles[group.variant].colour for group in runs.groups},
        formats=_formats,
        slug=slug,
    )
    return page


def _formats(section: Section) -> list[tuple[str, str, str]]:
    """Each format's name and ending, and the table in it."""
    return [("LaTeX", "tex", f"{PACKAGES}\n{latex_float(section)}"), ("CSV", "csv", section_csv(section))]


def _write_replay(runs: Runs, path: Path) -> str | None:
    """Its name. The report does without one that cannot be made, or whose place a user's file has."""
    try:
        return replay(runs, path).name
    except AnalysisError:
        return None


def _write_figures(plans: Sequence[PlannedFigure], folder: Path) -> list[_Shown]:
    if folder.is_file():
        raise AnalysisError(
            f"{folder} is a file, where the figures would go. Move it, or choose another --out."
        )
    for plan in plans:
        for suffix in _SUFFIXES:
            refuse_unsigned(folder / f"{plan.name}{suffix}")
    folder.mkdir(parents=True, exist_ok=True)
    shown = []
    with house_style():
        for plan in plans:
            if captioned := plan.draw():
                paths = [folder / f"{plan.name}{suffix}" for suffix in _SUFFIXES]
                files = save(captioned.figure, paths, SIGNATURE)
                png, pdf = (base64.b64encode(file).decode() for file in files)
                shown.append(_Shown(plan, captioned.caption, png, pdf))
    # Figures of an earlier report would pass for part of this one.
    names = {figure.plan.name for figure in shown}
    for path in folder.iterdir():
        if path.suffix in _SUFFIXES and path.stem not in names and is_signed(path):
            path.unlink()
    return shown
