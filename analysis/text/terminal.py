"""Tables on standard output, and notes on standard error."""

import sys
from collections.abc import Iterable

import pandas as pd
from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from analysis.reading.groups import Runs
from analysis.reading.run import printable
from analysis.tables.overview import INTERVALS, summary_sections
from analysis.tables.section import Section

_UNBOUNDED = 10_000


def print_summary(runs: Runs, baseline: str | None = None) -> None:
    """Print what `python -m analysis summary` prints."""
    tables = summary_sections(runs, baseline)
    print_notes(runs)
    print_sections(tables)
    if tables:
        _print(Console(), INTERVALS)


def print_notes(runs: Runs) -> None:
    for note in runs.notes:
        print(f"Note: {note}", file=sys.stderr)


def print_sections(tables: Iterable[tuple[str, str, pd.DataFrame]]) -> None:
    """Print tables given as (title, sentence, DataFrame). Their text is never read as markup."""
    console = Console()
    for section in map(Section._make, tables):
        rows = [[_text(console, cell) for cell in row] for row in section.rows]
        columns = [
            # Headings wrap to the width of their figures, so that a table fits a narrow terminal.
            Column(
                _text(console, heading),
                justify="right" if numeric else "left",
                overflow="fold",
                max_width=max([*map(len, heading.split()), *(len(row[place]) for row in rows), 10]),
            )
            for place, (heading, numeric) in enumerate(zip(section.headings, section.numeric, strict=True))
        ]
        table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
        for row in rows:
            table.add_row(*row)
        _print(console, section.title, style="bold")
        _print(console, section.sentence)
        # A file or a pipe has no width, and a row on one line can be searched.
        (console if console.is_terminal else Console(width=_UNBOUNDED)).print(table)
        console.print()


def _print(console: Console, line: str, style: str = "dim") -> None:
    console.print(_text(console, line), style=style, soft_wrap=not console.is_terminal)


def _text(console: Console, text: str) -> Text:
    """Plain text that the stream can encode: a redirected Windows console is not UTF-8."""
    if not console.encoding.startswith("utf"):
        text = text.replace("Δ", "Diff.").replace("±", "+/-")
    return Text(printable(text).encode(console.encoding, "replace").decode(console.encoding))
