"""Rows of features on a map."""

import numpy as np
from sklearn.manifold import TSNE

from bearingflow.reports.drawing.plot import dot
from bearingflow.reports.drawing.svg import GRID, Canvas, colours
from bearingflow.signals.preprocessing import Array

WIDTH, HEIGHT, MARGIN = 510, 340, 16


def draw_map(title: str, X: Array, labels: Array) -> Canvas:
    """A t-SNE of the rows of `X`, coloured by their labels."""
    points = TSNE(perplexity=min(30, len(X) / 4), random_state=0).fit_transform(X)
    points = (points - points.min(axis=0)) / np.ptp(points, axis=0)
    canvas = Canvas(f"t-SNE: {title}", WIDTH, HEIGHT + 32)
    canvas.heading(0, title)
    canvas.add("rect", x=1, y=26, width=WIDTH - 2, height=HEIGHT, fill="none", stroke=GRID)
    palette = colours(sorted(set(labels)))
    places = points * (WIDTH - 2 * MARGIN, HEIGHT - 2 * MARGIN) + (MARGIN, 26 + MARGIN)
    for (x, y), label in zip(places.tolist(), labels, strict=True):
        canvas.add("circle", cx=x, cy=y, r=4.5, fill=palette[label], fill_opacity=0.35)
    canvas.legend(0, {label: dot(colour) for label, colour in palette.items()})
    return canvas
