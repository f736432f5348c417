"""Tables as LaTeX floats, which need booktabs and graphicx."""

import re
import textwrap
import unicodedata
from collections.abc import Collection, Iterable, Sequence

from sim.analysis.reading.run import printable
from sim.analysis.reading.selection import has_mathematics
from sim.analysis.tables.section import Rounded, Section, slug, unique_slugs

PACKAGES = r"% Needs \usepackage{booktabs,graphicx}."
_COLUMN_CHARACTERS = 66  # about what one of an IEEE page's two columns holds at \footnotesize
_GREEK = {letter: unicodedata.name(letter).split()[-1] for letter in "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ"}
_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {character: f"{{{character}}}" for character in "[]*"}  # they would be arguments of a preceding \\
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "±": r"$\pm$"}
    | {letter: f"$\\{name.title() if letter.isupper() else name.lower()}$" for letter, name in _GREEK.items()}
    | {"λ": r"$\lambda$", "Λ": r"$\Lambda$"}  # Unicode spells it without the b
)


def latex(sections: Sequence[Section], notes: Sequence[str]) -> str:
    """A file to `\\input`. The notes, and how to read each table, are its comments."""
    labels = unique_slugs(section.title for section in sections)
    floats = [
        f"% {printable(section.sentence)}\n{latex_float(section, label=f'tab:{label}')}"
        for section, label in zip(sections, labels, strict=True)
    ]
    return "\n".join([PACKAGES, *(f"% Note: {note}" for note in notes), "", *floats])


def latex_float(
    section: Section,
    *,
    caption: str | None = None,
    label: str | None = None,
    width: int | None = None,
    own: Collection[str] = (),
) -> str:
    """A float of `width` columns; by default, of one if it fits. In the author's `own` texts, $…$ is mathematics."""

    def escaped(text: str) -> str:
        parts = re.split(r"(\$[^$]+\$)", text) if has_mathematics(text, own) else [text]
        return "".join(part if place % 2 else part.translate(_ESCAPES) for place, part in enumerate(parts))

    headings = [_lines(heading) for heading in section.headings]
    characters = sum(
        2 + max(map(len, [*lines, *cells])) for lines, *cells in zip(headings, *section.rows, strict=True)
    )
    kind = "table*" if width == 2 or (width is None and characters > _COLUMN_CHARACTERS) else "table"
    sides = ["r" if numeric else "l" for numeric in section.numeric]
    stacks = (_stacked([*map(escaped, lines)], side) for side, lines in zip(sides, headings, strict=True))
    lines = [
        rf"\begin{{{kind}}}[t]",
        rf"\caption{{{escaped(caption or neutral_caption(section))}}}",
        rf"\label{{{label or 'tab:' + slug(section.title)}}}",
        r"\centering\footnotesize\setlength{\tabcolsep}{4pt}",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",  # shrinks, never enlarges
        rf"\begin{{tabular}}{{{''.join(sides)}}}",
        r"\toprule",
        _row(stacks),
        r"\midrule",
    ]
    lead = section.headings.index("Controller") if "Controller" in section.headings else 0
    before: list[str] = []
    for values, texts in zip(section.table.itertuples(index=False), section.rows, strict=True):
        cells = [
            _number(v) if isinstance(v, Rounded) else escaped(t) for v, t in zip(values, texts, strict=True)
        ]
        # The columns before the controller name a world, once, and a rule parts it from the next.
        if before and texts[:lead] == before[:lead]:
            cells[:lead] = [""] * lead
        elif before:
            lines.append(r"\midrule")
        lines.append(_row(cells))
        before = texts
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}}", rf"\end{{{kind}}}", ""])


def neutral_caption(section: Section) -> str:
    """What the numbers are, and nothing on what they mean."""
    cells = [value for value in section.table.to_numpy(object).flat if isinstance(value, Rounded)]
    caption = f"{section.title}."
    if any("±" in cell.text for cell in cells):
        caption += " Means over seeds, with 95 % confidence intervals."
    if any(cell.best for cell in cells):
        caption += " The best values are in bold"
        if any(cell.passed_over for cell in cells):
            caption += ", among the controllers within one percentage point of the fewest violations"
        caption += "."
    return caption


def _lines(heading: str) -> list[str]:
    """A heading on a few short lines, with its unit on the last, so that the table stays narrow."""
    if "$" in heading:
        return [heading]
    title, bracket, unit = heading.partition(" (")
    return [*textwrap.wrap(title, 12, break_long_words=False), *([f"({unit}"] if bracket else [])]


def _number(cell: Rounded) -> str:
    text = re.sub(r"(?<!e)-", "$-$", cell.text.translate(_ESCAPES))
    text = re.sub(r"e(-?)\+?0*(\d+)", r"$\\times10^{\1\2}$", text)
    return rf"\textbf{{{text}}}" if cell.best else text


def _stacked(lines: Sequence[str], side: str) -> str:
    joined = r"\\".join(lines)
    return rf"\begin{{tabular}}[b]{{@{{}}{side}@{{}}}}{joined}\end{{tabular}}" if len(lines) > 1 else joined


def _row(cells: Iterable[str]) -> str:
    return " & ".join(cells) + r" \\"
