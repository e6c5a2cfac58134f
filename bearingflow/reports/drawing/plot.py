"""Axes on a canvas, and the marks that go between them."""

from collections.abc import Mapping
from math import ceil, floor, log10
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bearingflow.reports.drawing.lettering import ems
from bearingflow.reports.drawing.svg import ACCENT, FONT, GRID, NARROW, Canvas, plain, tag

Array = NDArray[Any]


class Axis(NamedTuple):
    """A range, its caption, and the text at each tick."""

    low: float
    high: float
    label: str
    ticks: Mapping[float, str]


def axis(low: float, high: float, label: str = "", *, most: int = 6, form: str = ".6g") -> Axis:
    """An axis with at most `most` steps of 1, 2 or 5 times a power of ten."""
    high = high if high > low else low + 1
    unit = 10.0 ** floor(log10((high - low) / most))
    step = next(unit * n for n in (1, 2, 5, 10) if unit * n * most >= (high - low) * 0.999)
    values = (n * step for n in range(ceil(low / step - 1e-6), floor(high / step + 1e-6) + 1))
    return Axis(low, high, label, {value: format(value, form) for value in values})


def share_axis(lowest: float, label: str) -> Axis:
    """Percentages up to 100, with room around the marks at both ends."""
    low = max(0, min(floor(lowest * 10) / 10, 0.9))
    margin = (1 - low) * 0.04
    return axis(low, 1, label, form=".0%")._replace(low=low - margin, high=1 + margin)


class Plot(Canvas):
    """A titled frame with a grid. `left` and `top` are the margins before it, in pixels."""

    def __init__(
        self, title: str, x: Axis, y: Axis, size: tuple[int, int], left: int = 66, top: int = 28
    ) -> None:
        super().__init__(title, *size)
        self.x, self.y = x, y
        margin = 26 if size[0] > NARROW else 18
        self.left, self.right, self.top, self.bottom = left, size[0] - margin, top, size[1] - 40
        self.heading(0, title)
        across = _thinned({round(float(self.across(at))): text for at, text in x.ticks.items()})
        down = {round(float(self.down(value))): text for value, text in y.ticks.items()}
        grid = [f"M{at} {top}V{self.bottom}" for at in across]
        grid += [f"M{left} {at}H{self.right}" for at in down]
        frame = f"M{left} {top}H{self.right}V{self.bottom}H{left}z"
        self.add("path", d="".join(grid) + frame, stroke=GRID, fill="none")
        below = [tag("text", plain(text), x=at, y=self.bottom + 16) for at, text in across.items()]
        below.append(tag("text", plain(x.label), x=(left + self.right) / 2, y=self.bottom + 34))
        middle = (top + self.bottom) / 2
        below.append(tag("text", plain(y.label), transform="rotate(-90)", x=-middle, y=12))
        self.add("g", "".join(below), text_anchor="middle")
        beside = [tag("text", plain(text), x=left - 6, y=at + 4) for at, text in down.items()]
        self.add("g", "".join(beside), text_anchor="end")

    def across(self, x: ArrayLike) -> Array:
        return np.asarray(np.interp(np.asarray(x), self.x[:2], (self.left, self.right)))

    def down(self, y: ArrayLike) -> Array:
        return np.asarray(np.interp(np.asarray(y), self.y[:2], (self.bottom, self.top)))

    def uprights(self, x: ArrayLike) -> str:
        """The path of a vertical mark at each `x`."""
        return "".join(f"M{at:.0f} {self.top}V{self.bottom}" for at in self.across(x))

    def line(self, x: ArrayLike, y: ArrayLike, colour: str = ACCENT, width: float = 2) -> None:
        """Join points. Whole pixels, relative steps and no point inside a level run save bytes."""
        points = np.rint(np.column_stack([self.across(x), self.down(y)])).astype(int)
        level = np.diff(points[:, 1]) == 0
        points = np.delete(points, np.flatnonzero(level[:-1] & level[1:]) + 1, axis=0)
        steps = np.diff(points, axis=0, prepend=0)
        kept = steps[steps.any(axis=1)].ravel().tolist()
        path = "m" + " ".join(map(str, kept)).replace(" -", "-")
        self.add(
            "path", d=path, stroke=colour, stroke_width=width, stroke_linejoin="round", fill="none"
        )

    def trace(self, x: Array, y: Array) -> None:
        """A line through any number of rising `x`. Every pixel keeps its lowest and highest `y`."""
        columns = self.right - self.left
        if len(x) > 2 * columns:
            starts = np.linspace(0, len(x), columns, endpoint=False).astype(int)
            ends = np.column_stack([np.minimum.reduceat(y, starts), np.maximum.reduceat(y, starts)])
            ends[1::2] = ends[1::2, ::-1]
            x, y = np.repeat(x[starts], 2), ends.ravel()
        self.line(x, y, width=1)

    def peaks(self, x: Array, y: Array, colour: str = ACCENT) -> None:
        """The same for a spectrum, of which every pixel needs only its highest `y`."""
        starts = np.flatnonzero(np.diff(np.rint(self.across(x)), prepend=-1))
        self.line(x[starts], np.maximum.reduceat(y, starts), colour, 1)

    def dots(self, x: ArrayLike, y: ArrayLike, colour: str = ACCENT, radius: float = 4) -> None:
        centres = zip(self.across(x).tolist(), self.down(y).tolist(), strict=True)
        self.add("g", "".join(tag("circle", cx=a, cy=b, r=radius) for a, b in centres), fill=colour)


def _thinned(ticks: dict[int, str]) -> dict[int, str]:
    """Every tick, or every second, third and so on, until their texts no longer meet."""
    places = sorted(ticks)
    needed = 4 + FONT * max(map(ems, ticks.values()), default=0)
    stride = 1
    while stride < len(places) and min(np.diff(places[::stride])) < needed:
        stride += 1
    return {at: ticks[at] for at in places[::stride]}


def dot(colour: str) -> str:
    """The symbol of `Plot.dots` in a legend."""
    return tag("circle", r=4.5, fill=colour)
