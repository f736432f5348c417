"""Finds text that is cut off or overlaps, and panels without a label."""

from itertools import combinations
from unittest.mock import patch

from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text


def layout_faults(figure):
    drawn, draw = {}, Text.draw

    def record(text, renderer):
        draw(text, renderer)
        if text.get_visible() and text.get_text():
            drawn[text] = text.get_window_extent(renderer)

    with patch.object(Text, "draw", record):
        FigureCanvasAgg(figure).draw()
    inside = figure.bbox.contains
    faults = [
        f"{text} is cut off" for text, box in drawn.items() if not (inside(*box.min) and inside(*box.max))
    ]
    faults += [f"{a} overlaps {b}" for a, b in combinations(drawn, 2) if drawn[a].fully_overlaps(drawn[b])]
    return faults + [
        "a panel is empty or unlabelled"
        for axes in figure.axes
        if not (axes.has_data() and axes.get_xlabel())
    ]
