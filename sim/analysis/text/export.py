"""A folder of files for other tools."""

from collections import Counter
from os import PathLike
from pathlib import Path

import pandas as pd

from sim.analysis.errors import AnalysisError
from sim.analysis.reading.groups import Runs
from sim.analysis.tables.answer import answers
from sim.analysis.tables.common_slots import common_slots
from sim.analysis.tables.overview import summary_sections
from sim.analysis.tables.summary import summary
from sim.analysis.text.latex import latex
from sim.analysis.text.markdown import markdown
from sim.analysis.text.spreadsheet import stream_csv, write_csv


def export(runs: Runs, out: str | PathLike[str], *, baseline: str | None = None, tables: bool = True) -> Path:
    """Write the summary as CSV, Markdown and LaTeX and, with `tables`, each run's tables as CSV."""
    out = Path(out)
    # Not even an earlier export is replaced, since people edit these files.
    if out.exists() and (out.is_file() or any(out.iterdir())):
        raise AnalysisError(f"{out} exists and is not an empty folder. Remove it, or choose another --out.")
    found = answers(runs, baseline)
    shown = [*(answer.section for answer in found), *summary_sections(runs, baseline)]
    verdicts = [verdict for answer in found for verdict in answer.verdicts]
    out.mkdir(parents=True, exist_ok=True)
    (out / "summary.md").write_text(markdown(verdicts, shown, runs.notes), encoding="utf-8")
    (out / "summary.tex").write_text(latex(shown, runs.notes), encoding="utf-8")
    write_csv(summary(runs, baseline), out / "summary.csv")
    if not (common := common_slots(runs, baseline)).empty:
        write_csv(common, out / "common_slots.csv")
    if tables:
        _export_tables(runs, out / "tables")
    return out


def _export_tables(runs: Runs, out: Path) -> None:
    uses: Counter[str] = Counter()
    index = []
    for run in runs:
        name = run.folder.resolve().name
        uses[name.casefold()] += 1
        folder = out / (name if uses[name.casefold()] == 1 else f"{name}~{uses[name.casefold()]}")
        folder.mkdir(parents=True, exist_ok=True)
        for table_name, table in run.tables.items():
            stream_csv(table.blocks(), folder / f"{table_name}.csv")
        about = run.summary
        index.append((folder.name, str(run.folder), about.scenario, about.label, about.seed, run.status))
    columns = ["folder", "source", "scenario", "controller", "seed", "status"]
    write_csv(pd.DataFrame(index, columns=columns), out / "index.csv")
