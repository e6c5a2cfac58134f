"""Source and target windows on one map, before and after adapting."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.manifold import TSNE
from threadpoolctl import threadpool_limits

from bearingflow.reports.drawing.plot import dot
from bearingflow.reports.drawing.svg import GRID, INK, MUTED, Canvas, colours, tag

Array = NDArray[Any]

POINTS = 100  # of each side: the exact t-SNE takes time by their square
PANEL = (510, 340)
UNLABELLED = "#a9b2bf"


def embed(proba: Array, seed: int) -> Array:
    """A t-SNE of class probabilities, scaled into the unit square.

    Distances are Hellinger's. Windows with the very same answer would fall on one spot, so a
    little noise sets them apart.
    """
    roots = np.sqrt(proba.astype(float))
    points = (roots - roots.mean(axis=0)) / (roots.std(axis=0).max() + 1e-9)
    noise = np.random.default_rng(seed).normal(0, 0.05, (len(points), points.shape[1] + 2))
    points = np.pad(points, ((0, 0), (0, 2))) + noise
    # A class with fewer points than the perplexity would shrink to a dot.
    perplexity = float(np.clip(len(proba) / proba.shape[1] / 4, 1.5, 20))
    tsne = TSNE(perplexity=perplexity, max_iter=350, method="exact", random_state=seed)
    # On arrays this small, threads only wait for one another.
    with threadpool_limits(1):
        placed = tsne.fit_transform(points) if len(points) > 2 else points[:, :2]
    return np.asarray((placed - placed.min(axis=0)) / (np.ptp(placed, axis=0) + 1e-12))


def draw_maps(maps: Mapping[str, Array], labels: Array, in_target: Array) -> Canvas:
    """Each titled map in a panel, with the source as dots and the target as crosses."""
    width, height = PANEL
    canvas = Canvas("t-SNE of the windows", (width + 20) * len(maps) - 20, height + 32)
    palette = colours(sorted(set(labels) - {""}))
    for number, (title, points) in enumerate(maps.items()):
        left = number * (width + 20)
        canvas.heading(left, title)
        canvas.add(
            "rect", x=left + 1, y=26, width=width - 2, height=height, fill="none", stroke=GRID
        )
        places = points * (width - 32, height - 32) + (left + 16, 42)
        for (x, y), label, crossed in zip(places.tolist(), labels, in_target, strict=True):
            symbol = _cross if crossed else _disc
            canvas.parts.append(symbol(x, y, palette.get(label, UNLABELLED)))
    if in_target.any():
        labelled = {"Target": _cross(0, 0, INK)} if any(labels[in_target]) else {}
        unlabelled = {"Target, no label": _cross(0, 0, UNLABELLED)} if "" in labels else {}
        canvas.legend(0, {"Source": _disc(0, 0, MUTED), **labelled, **unlabelled})
    canvas.legend(0, {label: dot(colour) for label, colour in palette.items()})
    return canvas


def _disc(x: float, y: float, colour: str) -> str:
    return tag("circle", cx=x, cy=y, r=4.5, fill=colour, fill_opacity=0.35)


def _cross(x: float, y: float, colour: str) -> str:
    return tag("path", d=f"M{x - 3:.1f} {y - 3:.1f}l6 6m0-6l-6 6", stroke=colour, stroke_width=1.6)
