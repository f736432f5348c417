"""Figures as signed files."""

import warnings
from collections.abc import Sequence
from io import BytesIO
from pathlib import Path

from matplotlib.figure import Figure

_DPI = 200
FORMATS = {".pdf": "Creator", ".svg": "Creator", ".png": "Software"}
"""The endings of files, and the field of each that takes a signature."""
_DATES = {".pdf": {"CreationDate": None}, ".svg": {"Date": None}}
"""These are left out, so that the same figure is the same file."""


def save(figure: Figure, paths: Sequence[Path], signature: str) -> list[bytes]:
    """Each file is rendered before it is opened, so that Ctrl-C leaves none without a signature."""
    contents = []
    for path in paths:
        suffix, content = path.suffix.lower(), BytesIO()
        metadata = {FORMATS[suffix]: signature, **_DATES.get(suffix, {})}
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")
            figure.savefig(content, format=suffix[1:], dpi=_DPI, metadata=metadata)
        if len(paths) > 1:
            figure.set_layout_engine(None)  # the layout is done, and is half the cost of saving
        contents.append(content.getvalue())
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(contents[-1])
    return contents
