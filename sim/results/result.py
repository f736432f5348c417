"""A run that has just ended, as a script sees it. `analysis.load` opens stored ones."""

from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sim.errors import InputError, suggestion

if TYPE_CHECKING:
    import pandas as pd

FORMAT = 2
SUMMARY = "summary.json"


@dataclass(frozen=True)
class Result:
    folder: Path
    summary: dict[str, Any]
    lines: dict[str, str]
    """The summary in words, as the command prints it: a line under each heading."""

    @property
    def metrics(self) -> dict[str, Any]:
        metrics: dict[str, Any] = self.summary["metrics"]
        return metrics

    def table(self, name: str) -> "pd.DataFrame":
        """One of the run's tables, such as `slots` or `pieces`."""
        import pandas as pd

        names = sorted({part.parent.name for part in self.folder.glob("*/*.parquet")})
        if name not in names:
            raise InputError(f"{self.folder} has no table {name}. {suggestion(name, names)}")
        return pd.read_parquet(self.folder / name)

    def __repr__(self) -> str:
        return f"<Result of {self.summary['label']} on {self.summary['scenario']}, in {self.folder}>"

    def _repr_html_(self) -> str:
        notes = [("Note", note) for note in self.summary["notes"]]
        lines = [*self.lines.items(), *notes, ("Results", str(self.folder))]
        row = '<tr><th style="text-align:left">{}</th><td style="text-align:left">{}</td></tr>'
        return f"<table>{''.join(row.format(escape(name), escape(text)) for name, text in lines)}</table>"
