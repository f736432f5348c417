"""Statistics, figures, reports and replays from result folders. `docs/analysis.md` is the manual.

Names are imported on first use, so that `--help` does not wait for pandas and matplotlib.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from sim.analysis.errors import AnalysisError

if TYPE_CHECKING:
    from sim.analysis.figures.catalogue import draw as draw
    from sim.analysis.figures.plot import plot as plot
    from sim.analysis.pages.replay import replay as replay
    from sim.analysis.pages.report import report as report
    from sim.analysis.reading.folders import load as load
    from sim.analysis.reading.groups import Runs as Runs
    from sim.analysis.reading.run import Run as Run
    from sim.analysis.tables.common_slots import common_slots as common_slots
    from sim.analysis.tables.section import Section as Section
    from sim.analysis.tables.summary import summary as summary
    from sim.analysis.text.export import export as export
    from sim.analysis.text.markdown import markdown_table as markdown_table
    from sim.analysis.text.paper_table import latex_table as latex_table
    from sim.analysis.text.spreadsheet import write_csv as write_csv
    from sim.analysis.text.terminal import print_sections as print_sections
    from sim.analysis.text.terminal import print_summary as print_summary

_HOMES = {
    "draw": "figures.catalogue",
    "plot": "figures.plot",
    "latex_table": "text.paper_table",
    "replay": "pages.replay",
    "report": "pages.report",
    "load": "reading.folders",
    "Runs": "reading.groups",
    "Run": "reading.run",
    "common_slots": "tables.common_slots",
    "Section": "tables.section",
    "summary": "tables.summary",
    "export": "text.export",
    "markdown_table": "text.markdown",
    "write_csv": "text.spreadsheet",
    "print_sections": "text.terminal",
    "print_summary": "text.terminal",
}
__all__ = ["AnalysisError"]
__all__.extend(_HOMES)

if not TYPE_CHECKING:  # hidden, so that a type checker still catches a misspelt name

    def __getattr__(name):
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
