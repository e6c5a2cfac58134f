"""Plots of a comparison's table."""

from functools import partial
from math import ceil, floor
from pathlib import Path

import numpy as np
import pandas as pd

from bearingflow.files import write_text
from bearingflow.reports.drawing.heatmap import heat_map
from bearingflow.reports.drawing.lettering import wrap
from bearingflow.reports.drawing.plot import Axis, Plot, dot, share_axis
from bearingflow.reports.drawing.svg import (
    FONT,
    LINE,
    NARROW,
    Canvas,
    Responsive,
    colours,
    responsive,
)

SCORE, CAPTION = "balanced_accuracy", "Balanced accuracy"
WIDTH, HEIGHT = 510, 320


def write_plots(table: pd.DataFrame, folder: Path) -> dict[Path, Canvas | Responsive]:
    """Draw `results.csv` into `folder`, each data set by itself. Returns the plots by file."""
    for stale in folder.glob("accuracy_by_*.svg"):
        stale.unlink()
    scored = table.dropna(subset=SCORE).astype({"shots": str, SCORE: float, "fit_seconds": float})
    plots: dict[Path, Canvas | Responsive] = {}
    for dataset, rows in scored.groupby("dataset", sort=False):
        suffix = f"_{dataset}" if scored["dataset"].nunique() > 1 else ""
        drawn: dict[str, Canvas | Responsive] = {"tasks": _noted(_by_task(rows), rows)}
        drawn["time"] = responsive(partial(_by_time, rows), WIDTH)
        drawn["shots"] = responsive(partial(_by_shots, rows), WIDTH)
        plots |= {folder / f"accuracy_by_{name}{suffix}.svg": plot for name, plot in drawn.items()}
    for file, plot in plots.items():
        write_text(file, (plot.wide if isinstance(plot, Responsive) else plot).svg())
    return plots


def _noted(canvas: Canvas, table: pd.DataFrame) -> Canvas:
    """The canvas, with a footnote on what was measured."""
    canvas.width = max(canvas.width, NARROW)
    measures = "; ".join(table["measures"].unique())
    lines = wrap(f"{table['dataset'].iloc[0]}: measured on {measures}.", canvas.width / FONT)
    canvas.text(0, canvas.height + 8 + LINE * len(lines) / 2, lines)
    canvas.height += 12 + LINE * len(lines)
    return canvas


def _by_task(table: pd.DataFrame) -> Canvas:
    methods, tasks = table["method"].rename("Method"), table["task"].rename("Task")
    if table["shots"].nunique() > 1:
        methods = (methods + ", shots=" + table["shots"]).rename("Method")
    means = table.groupby([methods, tasks])[SCORE].mean().unstack()
    means = means.loc[methods.unique(), tasks.unique()]
    means["Mean"] = means.mean(axis=1, skipna=False)
    captions = means.map(lambda share: "" if np.isnan(share) else f"{share:.1%}")
    # Scores crowd near 100%, so the shades are spread over those that occur.
    lowest = min(means.min(axis=None), 0.9)
    return heat_map(f"{CAPTION} by method and task", (means - lowest) / (1 - lowest), captions)


def _by_time(table: pd.DataFrame, width: int) -> Canvas:
    means = table.groupby(["method", "shots"], sort=False)[[SCORE, "fit_seconds"]].mean()
    means["decade"] = np.log10(means["fit_seconds"].clip(lower=1e-3))
    first, last = floor(means["decade"].min() - 0.05), ceil(means["decade"].max() + 0.05)
    ticks = {float(power): f"{10.0**power:g}" for power in range(first, last + 1)}
    x = Axis(first, last, "Seconds, searches included", ticks)
    y = share_axis(means[SCORE].min(), CAPTION)
    plot = Plot("Accuracy against training time", x, y, (width, HEIGHT))
    return _noted(_by_method(plot, means, "decade"), table)


def _by_shots(table: pd.DataFrame, width: int) -> Canvas:
    order = sorted(table["shots"].unique(), key=lambda n: int(n) if n.isdecimal() else np.inf)
    means = table.groupby(["method", "shots"], sort=False)[[SCORE]].mean()
    means["place"] = means.index.get_level_values("shots").map(order.index)
    x = Axis(-0.4, len(order) - 0.6, "Labelled target windows per class", dict(enumerate(order)))
    plot = Plot(
        "Accuracy against shots", x, share_axis(means[SCORE].min(), CAPTION), (width, HEIGHT)
    )
    return _noted(_by_method(plot, means, "place"), table)


def _by_method(plot: Plot, means: pd.DataFrame, x: str) -> Plot:
    palette = colours(means.index.get_level_values("method"))
    for number, (method, colour) in enumerate(palette.items()):
        points = means.loc[[method]].sort_values(x)
        plot.line(points[x], points[SCORE], colour)
        # Methods often tie at 100%: later ones are drawn smaller, so that all stay in sight.
        plot.dots(points[x], points[SCORE], colour, radius=7 - 4 * number / len(palette))
    plot.legend(0, {method: dot(colour) for method, colour in palette.items()})
    return plot
