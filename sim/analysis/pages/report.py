"""The report: tables and figures on one page, with each figure also as PDF and PNG."""

import base64
import warnings
from collections.abc import Iterable, Sequence
from io import BytesIO
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import pandas as pd
from matplotlib.figure import Figure

from sim.analysis.errors import AnalysisError
from sim.analysis.figures.catalogue import PlannedFigure, catalogue
from sim.analysis.figures.style import house_style
from sim.analysis.pages.files import SIGNATURE, is_signed, refuse_unsigned, write_page
from sim.analysis.reading.groups import Runs
from sim.analysis.reading.settings import gather
from sim.analysis.tables.overview import INTERVALS, summary_sections
from sim.analysis.tables.section import Section

_DPI = 200
_SUFFIXES = (".png", ".pdf")


class _Shown(NamedTuple):
    plan: PlannedFigure
    caption: str
    png_base64: str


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
    """Write the page `out` and its figures. `title`, `introduction` and `sections` lead the page."""
    page = Path(out)
    folder = page.with_name("figures" if page.stem == "report" else f"{page.stem}-figures")
    tables = summary_sections(runs, baseline)
    plans = catalogue(runs, all_worlds)
    refuse_unsigned(page)
    shown = _write_figures(plans, folder)
    drawn_worlds = {plan.chapter for plan in plans} & set(runs.worlds)
    write_page(
        page,
        "report.html",
        title=title or ", ".join(dict.fromkeys(group.first.summary.scenario for group in runs.groups)),
        introduction=introduction,
        leading=[Section._make(section) for section in sections],
        runs=runs,
        tables=tables,
        intervals=INTERVALS,
        chapters=gather(shown, lambda figure: figure.plan.chapter),
        undrawn_worlds=len(runs.worlds) - len(drawn_worlds),
        folder=folder.name,
    )
    return page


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
    with house_style(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the page's own text has the name in full
        for plan in plans:
            if captioned := plan.draw():
                png = _save(captioned.figure, folder / plan.name)
                shown.append(_Shown(plan, captioned.caption, base64.b64encode(png).decode()))
    # Figures of an earlier report would pass for part of this one.
    names = {figure.plan.name for figure in shown}
    for path in folder.iterdir():
        if path.suffix in _SUFFIXES and path.stem not in names and is_signed(path):
            path.unlink()
    return shown


def _save(figure: Figure, stem: Path) -> bytes:
    """Each file is rendered before it is opened, so that Ctrl-C leaves none without a signature."""
    png, pdf = BytesIO(), BytesIO()
    figure.savefig(png, format="png", dpi=_DPI, metadata={"Software": SIGNATURE})
    figure.set_layout_engine(None)  # the layout is done, and is half the cost of saving
    figure.savefig(pdf, format="pdf", metadata={"Creator": SIGNATURE, "CreationDate": None})
    stem.with_suffix(".png").write_bytes(png.getvalue())
    stem.with_suffix(".pdf").write_bytes(pdf.getvalue())
    return png.getvalue()
