"""The summary as a notebook shows it."""

from sim.analysis.pages.files import render
from sim.analysis.reading.groups import Runs
from sim.analysis.tables.answer import answers
from sim.analysis.tables.overview import INTERVALS, summary_sections


def summary_html(runs: Runs) -> str:
    tables = summary_sections(runs)
    return render(
        "notebook.html", answers=answers(runs), notes=runs.notes, tables=tables, intervals=INTERVALS
    )
