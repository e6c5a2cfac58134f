"""Plots of a comparison's table."""

from math import ceil, floor
from pathlib import Path

import numpy as np
import pandas as pd

from bearingflow.reports.drawing.heatmap import heat_map
from bearingflow.reports.drawing.lettering import wrap
from bearingflow.reports.drawing.plot import Axis, Plot, dot, share_axis
from bearingflow.reports.drawing.svg import FONT, LINE, Canvas, colours

SCORE, CAPTION = "balanced_accuracy", "Balanced accuracy"
SIZE = (720, 380)
NARROWEST = 420  # pixels that the line on what was measured needs


def write_plots(table: pd.DataFrame, folder: Path) -> list[Path]:
    """Draw `results.csv` into `folder`. Returns the files."""
    files = []
    scored = table.dropna(subset=SCORE).astype({"shots": str, SCORE: float, "fit_seconds": float})
    for name, draw in {"tasks": _by_task, "time": _by_time, "shots": _by_shots}.items():
        file = folder / f"accuracy_by_{name}.svg"
        file.unlink(missing_ok=True)
        if len(scored):
            canvas = draw(scored)
            _footnote(canvas, f"Measured on {'; '.join(scored['measures'].unique())}.")
            file.write_text(canvas.svg(), encoding="utf-8")
            files.append(file)
    return files


def _footnote(canvas: Canvas, text: str) -> None:
    canvas.width = max(canvas.width, NARROWEST)
    lines = wrap(text, canvas.width / FONT)
    canvas.text(0, canvas.height + 8 + LINE * len(lines) / 2, lines)
    canvas.height += 12 + LINE * len(lines)


def _qualified(table: pd.DataFrame, column: str, by: str, form: str) -> "pd.Series[str]":
    """A column's names, with another's where that one varies."""
    if table[by].nunique() == 1:
        return table[column]
    return pd.Series(map(form.format, table[column], table[by]), table.index)


def _by_task(table: pd.DataFrame) -> Canvas:
    methods = _qualified(table, "method", "shots", "{}, shots={}").rename("Method")
    tasks = _qualified(table, "task", "dataset", "{1}: {0}").rename("Task")
    means = table.groupby([methods, tasks])[SCORE].mean().unstack()
    means = means.loc[methods.unique(), tasks.unique()]
    means["Mean"] = means.mean(axis=1, skipna=False)
    captions = means.map(lambda share: "" if np.isnan(share) else f"{share:.1%}")
    # Scores crowd near 100%, so the shades are spread over those that occur.
    lowest = min(means.min(axis=None), 0.9)
    return heat_map(f"{CAPTION} by method and task", (means - lowest) / (1 - lowest), captions)


def _by_time(table: pd.DataFrame) -> Canvas:
    means = table.groupby(["method", "shots"], sort=False)[[SCORE, "fit_seconds"]].mean()
    means["decade"] = np.log10(means["fit_seconds"].clip(lower=1e-3))
    first, last = floor(means["decade"].min() - 0.05), ceil(means["decade"].max() + 0.05)
    ticks = {float(power): f"{10.0**power:g}" for power in range(first, last + 1)}
    x = Axis(first, last, "Seconds to pretrain and adapt, searches included", ticks)
    title = "Accuracy against training time: a point for each method and number of shots"
    return _by_method(
        Plot(title, x, share_axis(means[SCORE].min(), CAPTION), SIZE), means, "decade"
    )


def _by_shots(table: pd.DataFrame) -> Canvas:
    order = sorted(table["shots"].unique(), key=lambda n: int(n) if n.isdecimal() else np.inf)
    means = table.groupby(["method", "shots"], sort=False)[[SCORE]].mean()
    means["place"] = means.index.get_level_values("shots").map(order.index)
    x = Axis(-0.4, len(order) - 0.6, "Labelled target windows per class", dict(enumerate(order)))
    plot = Plot("Accuracy against shots", x, share_axis(means[SCORE].min(), CAPTION), SIZE)
    return _by_method(plot, means, "place")


def _by_method(plot: Plot, means: pd.DataFrame, x: str) -> Plot:
    palette = colours(means.index.get_level_values("method"))
    for number, (method, colour) in enumerate(palette.items()):
        points = means.loc[[method]].sort_values(x)
        plot.line(points[x], points[SCORE], colour)
        # Methods often tie at 100%: later ones are drawn smaller, so that all stay in sight.
        plot.dots(points[x], points[SCORE], colour, radius=7 - 4 * number / len(palette))
    plot.legend(plot.left, {method: dot(colour) for method, colour in palette.items()})
    return plot
