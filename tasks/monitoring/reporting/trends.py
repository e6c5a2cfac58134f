"""A point's plots: its levels against baseline and limits, and its last envelope spectrum."""

from collections.abc import Sequence
from functools import cache
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from bearingflow.diagnosis import PARTS
from bearingflow.reports.drawing.plot import Axis, Plot, axis
from bearingflow.reports.drawing.svg import INK, MUTED, Canvas
from bearingflow.tasks.monitoring.history import Point
from bearingflow.tasks.monitoring.machines import Zones
from bearingflow.tasks.monitoring.passes import Fleet
from bearingflow.tasks.monitoring.readings import Reading, day, moment
from bearingflow.tasks.monitoring.rule.baseline import Baseline
from bearingflow.tasks.monitoring.rule.condition import DANGER, WARNING

SIZE, LEFT = (290, 165), 44
LATEST, EARLIER = 45, 45  # A trend has the latest readings, and so many spread over the rest.
HARMONICS = 3
STATE_COLOURS = {WARNING: "#d98a00", DANGER: "#c8373c"}
PART_COLOURS = {"inner": "#8257c4", "outer": "#1f5fa8", "ball": "#1a8560", "cage": "#86583a"}


class Panel(NamedTuple):
    """`evidence` is what `measuring` kept of the last running reading."""

    point: Point
    evidence: dict[str, Any] | None
    plots: list[Canvas]


def panel(fleet: Fleet, point: Point) -> Panel:
    spread = np.linspace(1, max(1, point.size - LATEST), EARLIER).astype(int).tolist()
    numbers = {*spread, *range(max(1, point.size - LATEST), point.size + 1)}
    readings = [each for each in fleet.history.numbered(point.id, numbers) if each.running]
    # Levels from before a change of unit or scale do not belong on the same axis.
    readings = [each for each in readings if each.gain == readings[-1].gain]
    evidence, plots = fleet.history.evidence(point.id), []
    if readings:
        baseline = point.condition.baseline
        plots.append(_overall(readings, baseline, fleet.plant.watch.rise_db))
        if readings[-1].velocity:
            plots.append(_velocity(readings, baseline, fleet.plant.zones(*point.id)))
        if any(getattr(readings[-1], part) for part in PARTS):
            plots.append(_lines(readings, baseline, point.condition.faults))
    if evidence and len(evidence["heights"]) > 1:
        plots.append(_spectrum(evidence))
    return Panel(point, evidence, plots)


def _overall(readings: list[Reading], baseline: Baseline, rise_db: float) -> Canvas:
    normal = _normal(readings, baseline, "rms")
    limit = [level * 10 ** (rise_db / 20) for level in normal]
    unit = f"{readings[-1].unit[:8]} RMS".strip()
    plot = _trend(f"Overall level ({unit})", readings, ["rms"], max(limit, default=0))
    _reference(plot, readings, normal, MUTED)
    _reference(plot, readings, limit, STATE_COLOURS[WARNING])
    _course(plot, readings, "rms", INK)
    return plot


def _velocity(readings: list[Reading], baseline: Baseline, zones: Zones) -> Canvas:
    plot = _trend("Velocity (mm/s RMS)", readings, ["velocity"], zones.velocity_danger)
    _reference(plot, readings, _normal(readings, baseline, "velocity"), MUTED)
    for limit, zone, colour in zip(zones, "CD", STATE_COLOURS.values(), strict=True):
        _reference(plot, readings, [limit] * len(readings), colour)
        plot.text(plot.right + 4, float(plot.down(limit)), zone, fill=colour)
    _course(plot, readings, "velocity", INK)
    return plot


def _lines(readings: list[Reading], baseline: Baseline, faults: list[str]) -> Canvas:
    """The axis reaches well above the noise, so that a healthy point's lines lie low."""
    normal = _normal(readings, baseline, faults[0]) if faults else []
    floor = 0 if faults else 3 * max(getattr(readings[-1], part) or 0 for part in PARTS)
    unit = f" ({readings[-1].unit[:8]})" if readings[-1].unit else ""
    plot = _trend(f"Fault lines{unit}", readings, list(PARTS), floor)
    _reference(plot, readings, normal, MUTED)
    for part, colour in PART_COLOURS.items():
        _course(plot, readings, part, colour, 2 if part in faults else 1)
    _key(plot, list(PARTS))
    return plot


def _spectrum(evidence: dict[str, Any]) -> Canvas:
    heights, (low, high) = np.array(evidence["heights"]), evidence["band"]
    y = axis(0, max(10, 1.05 * heights.max()), most=4)
    x = axis(0, high, most=4)
    plot = Plot("Last envelope spectrum (Hz)", x, y, SIZE, LEFT)
    for part, hertz in evidence["lines"].items():
        places = [n * hertz for n in range(1, HARMONICS + 1) if hertz and n * hertz <= high]
        marks = plot.uprights(places)
        plot.add("path", d=marks, stroke=PART_COLOURS[part], stroke_width=3, stroke_opacity=0.3)
    plot.line(np.linspace(low, high, len(heights)), heights, INK, 1)
    _key(plot, list(evidence["lines"]))
    return plot


def _trend(title: str, readings: list[Reading], names: list[str], reach: float) -> Plot:
    """Axes for these levels, with the times of alarm shaded."""
    highest = max(getattr(reading, name) or 0 for reading in readings for name in names)
    y = axis(0, 1.08 * max(highest, reach), most=4, form=".3g")
    plot = Plot(title, _time_axis(readings[0].at, readings[-1].at), y, SIZE, LEFT)
    places = np.rint(plot.across([reading.at for reading in readings])).astype(int).tolist()
    start = 0
    for state, run in groupby(reading.state for reading in readings):
        stop = start + len(list(run))
        if state in STATE_COLOURS:
            left, right = places[start], places[min(stop, len(places) - 1)]
            shape = f"M{left} {plot.top}h{max(2, right - left)}V{plot.bottom}H{left}z"
            plot.add("path", d=shape, fill=STATE_COLOURS[state], fill_opacity=0.13)
        start = stop
    return plot


def _time_axis(first: float, last: float) -> Axis:
    if last - first < 1:
        return Axis(last - 1, last + 1, "", {last: day(last)})
    days = (last - first) / 86400
    form = "%H:%M" if days < 2 else "%d %b" if days < 180 else "%b %y"
    ticks = {at: format(moment(at), form) for at in np.linspace(first, last, 3).tolist()}
    return Axis(first, last, "", ticks)


def _normal(readings: list[Reading], baseline: Baseline, name: str) -> list[float]:
    """The baseline at each reading's speed, to two digits, or nothing if there is none yet."""
    expected = cache(lambda rpm: baseline.expected(name, rpm) or 0)
    normal = [expected(each.rpm and float(f"{each.rpm:.2g}")) for each in readings]
    return normal if all(normal) else []


def _reference(plot: Plot, readings: list[Reading], levels: Sequence[float], colour: str) -> None:
    if not levels:
        return
    if min(levels) > 0.9 * max(levels):
        path = f"M{plot.left} {plot.down(levels[-1]):.0f}H{plot.right}"
        plot.add("path", d=path, stroke=colour, stroke_dasharray="4 3")
    else:
        plot.line([each.at for each in readings], levels, colour, 0.6)


def _course(
    plot: Plot, readings: list[Reading], name: str, colour: str, width: float = 1.5
) -> None:
    known = [(each.at, getattr(each, name)) for each in readings if getattr(each, name)]
    if known:
        times, levels = zip(*known, strict=True)
        plot.line(times, levels, colour, width)
        plot.dots(times[-1:], levels[-1:], colour, width + 1)


def _key(plot: Plot, parts: list[str]) -> None:
    for number, part in enumerate(parts):
        plot.text(plot.left + 50 * number, plot.height - 9, part, fill=PART_COLOURS[part])
