"""The summary as Markdown and as LaTeX, with every name escaped."""

import html
import re
from collections.abc import Iterable, Sequence

import pandas as pd

from sim.analysis.tables.overview import INTERVALS
from sim.analysis.tables.section import Section

_LATEX = str.maketrans(
    {
        **{character: f"\\{character}" for character in "&%$#_{}"},
        **{character: f"{{{character}}}" for character in "[]*"},  # they would be arguments of a preceding \\
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "±": r"$\pm$",
        "Δ": r"$\Delta$",
    }
)


def markdown(sections: Sequence[Section], notes: Sequence[str]) -> str:
    """GitHub-flavoured Markdown."""
    lines = [INTERVALS, ""]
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


def latex(sections: Sequence[Section], notes: Sequence[str]) -> str:
    """A `table*` float per section, to `\\input` in a document that uses booktabs and graphicx."""
    lines = [r"% Needs \usepackage{booktabs,graphicx}.", *(f"% Note: {note}" for note in notes), ""]
    for section in sections:
        caption = f"{section.title}. {section.sentence} {INTERVALS}".translate(_LATEX)
        alignment = "".join("r" if numeric else "l" for numeric in section.numeric)
        # A unit goes under its name, or six columns would not fit a page.
        headings = [heading.translate(_LATEX).replace(" (", r"\\(") for heading in section.headings]
        lines += [
            r"\begin{table*}",
            r"\centering\footnotesize",
            rf"\caption{{{caption}}}",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",  # shrinks, never enlarges
            rf"\begin{{tabular}}{{{alignment}}}",
            r"\toprule",
            _latex_row(rf"\shortstack{{{heading}}}" for heading in headings),
            r"\midrule",
            *(_latex_row(cell.translate(_LATEX) for cell in row) for row in section.rows),
            r"\bottomrule",
            r"\end{tabular}}",
            r"\end{table*}",
            "",
        ]
    return "\n".join(lines)


def _in_markdown(text: str) -> str:
    return re.sub(r"([\\`*_\[\]|$~])", r"\\\1", html.escape(text, quote=False))


def _markdown_row(cells: Iterable[str]) -> str:
    return "| " + " | ".join(map(_in_markdown, cells)) + " |"


def _latex_row(cells: Iterable[str]) -> str:
    return " & ".join(cells) + r" \\"
