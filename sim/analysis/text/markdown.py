"""The summary as Markdown, with every name escaped."""

import html
import re
from collections.abc import Iterable, Sequence

import pandas as pd

from sim.analysis.tables.overview import INTERVALS
from sim.analysis.tables.section import Section


def markdown(verdicts: Sequence[str], sections: Sequence[Section], notes: Sequence[str]) -> str:
    """GitHub-flavoured Markdown."""
    lines = [*(f"{_in_markdown(verdict)}\n" for verdict in verdicts), INTERVALS, ""]
    if notes:
        lines += [*(f"- Note: {_in_markdown(note)}" for note in notes), ""]
    for section in sections:
        lines += [f"## {_in_markdown(section.title)}", "", _in_markdown(section.sentence), ""]
        lines.append(markdown_table(section.table))
    return "\n".join(lines)


def markdown_table(frame: pd.DataFrame) -> str:
    """A frame as a GitHub-flavoured table without its index, ending in a newline."""
    section = Section("", "", frame)
    rule = ["---:" if numeric else "---" for numeric in section.numeric]
    return "".join(f"{_markdown_row(row)}\n" for row in [section.headings, rule, *section.rows])


def _in_markdown(text: str) -> str:
    return re.sub(r"([\\`*_\[\]|$~])", r"\\\1", html.escape(text, quote=False))


def _markdown_row(cells: Iterable[str]) -> str:
    return "| " + " | ".join(map(_in_markdown, cells)) + " |"
