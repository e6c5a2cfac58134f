"""The run report's pictures of scores: the confusion matrix and a search's progress."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from bearingflow.metrics import confusion
from bearingflow.reports.drawing.heatmap import heat_map
from bearingflow.reports.drawing.lettering import ems
from bearingflow.reports.drawing.plot import Plot, axis, dot
from bearingflow.reports.drawing.svg import ACCENT, FONT, Canvas, tag

NAMES = 90  # pixels beside a confusion matrix, for the classes' names
WIDTH = 510
TRIAL = "#8fa3bd"


def draw_confusion(
    title: str, labels: ArrayLike, predicted: ArrayLike, width: int = WIDTH
) -> Canvas:
    """Counts of windows, shaded by their share of the true class."""
    counts = confusion(labels, predicted)
    across = width - NAMES
    if max(map(ems, counts.columns)) > min(8, across / FONT / len(counts)):
        counts.columns = [str(number) for number in range(1, len(counts) + 1)]
        counts.index = [f"{name} ({number})" for number, name in enumerate(counts.index, 1)]
    counts = counts[counts.sum(axis=1) > 0].rename_axis(index="True", columns="Predicted")
    captions = counts.map(lambda count: str(count or ""))
    return heat_map(title, counts.div(counts.sum(axis=1), axis=0), captions, across=across)


def draw_search(title: str, scores: Sequence[float], width: int = WIDTH) -> Canvas:
    """Each trial's score, and the best so far."""
    numbers = np.flatnonzero(np.isfinite(scores)) + 1
    values = np.asarray(scores)[numbers - 1]
    low, high = (values.min(), values.max()) if len(values) else (0, 1)
    low = min(low, high - 0.02)
    margin = (high - low) * 0.06
    x = axis(0, len(scores) + 1, "Trial", most=min(len(scores) + 1, 8))
    plot = Plot(title, x, axis(low - margin, high + margin, "Score", most=5), (width, 250))
    best = np.maximum.accumulate(values)
    plot.line(np.repeat(numbers, 2)[1:], np.repeat(best, 2)[:-1])
    plot.dots(numbers, values, TRIAL, radius=3)
    stroke = tag("path", d="M-5 0h12", stroke=ACCENT, stroke_width=2)
    plot.legend(plot.left, {"A trial": dot(TRIAL), "The best so far": stroke})
    return plot
