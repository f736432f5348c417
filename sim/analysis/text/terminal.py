"""Tables on standard output, and notes on standard error."""

import sys
from collections.abc import Iterable

import pandas as pd
from rich import box
from rich.console import Console, JustifyMethod
from rich.table import Column, Table
from rich.text import Text

from sim.analysis.reading.groups import Runs
from sim.analysis.reading.run import printable
from sim.analysis.reading.settings import gather
from sim.analysis.tables.answer import answers
from sim.analysis.tables.layout import WORLD
from sim.analysis.tables.overview import INTERVALS, summary_sections
from sim.analysis.tables.section import Section

_UNBOUNDED = 10_000


def print_summary(runs: Runs, baseline: str | None = None) -> None:
    """Print what `python -m analysis summary` prints."""
    tables = summary_sections(runs, baseline)
    print_notes(runs)
    print_sections(tables)
    # The answer comes last, where it stays on the screen.
    found = answers(runs, baseline)
    print_sections(answer.section for answer in found)
    if tables:
        _print(Console(), INTERVALS)
    for verdict in (verdict for answer in found for verdict in answer.verdicts):
        _print(Console(), verdict, style="bold")


def print_notes(runs: Runs) -> None:
    for note in runs.notes:
        print(f"Note: {note}", file=sys.stderr)


def print_sections(tables: Iterable[tuple[str, str, pd.DataFrame]]) -> None:
    """Print tables given as (title, sentence, DataFrame). Their text is never read as markup."""
    console = Console()
    for section in map(Section._make, tables):
        _print(console, section.title, style="bold")
        _print(console, section.sentence)
        if not console.is_terminal:
            # A file or a pipe has no width, and a row on one line can be searched.
            Console(width=_UNBOUNDED).print(_table(console, section, section.rows))
        elif section.headings[:1] == [WORLD]:
            # A terminal is too narrow for a column of worlds, so each stands above its rows.
            rest = section._replace(table=section.table.drop(columns=WORLD))
            console.print(_table(console, rest, []))
            for world, rows in gather(section.rows, lambda row: row[0]).items():
                _print(console, world, style="italic")
                console.print(_table(console, rest, [row[1:] for row in rows], show_header=False))
        else:
            console.print(_table(console, section, section.rows))
        console.print()


def _table(console: Console, section: Section, rows: Iterable[list[str]], show_header: bool = True) -> Table:
    """Some rows of a section, in columns that are wide enough for all. Headings wrap to fit them."""
    columns = []
    for heading, numeric, *cells in zip(section.headings, section.numeric, *section.rows, strict=True):
        width = max(_text(console, text).cell_len for text in [*heading.split(), *cells, " "])
        justify: JustifyMethod = "right" if numeric else "left"
        columns.append(Column(_text(console, heading), justify=justify, overflow="fold", width=width))
    table = Table(
        *columns, box=box.SIMPLE_HEAD, show_header=show_header, show_edge=False, padding=(0, 0, 0, 1)
    )
    for row in rows:
        table.add_row(*(_text(console, cell) for cell in row))
    return table


def _print(console: Console, line: str, style: str = "dim") -> None:
    console.print(_text(console, line), style=style, soft_wrap=not console.is_terminal)


def _text(console: Console, text: str) -> Text:
    """Plain text that the stream can encode: a redirected Windows console is not UTF-8."""
    if not console.encoding.startswith("utf"):
        text = text.replace("Δ", "Diff.").replace("±", "+/-")
    return Text(printable(text).encode(console.encoding, "replace").decode(console.encoding))
