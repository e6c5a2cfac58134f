"""The sampling rate that a time column shows, however it was rounded or counted."""

from datetime import UTC, datetime
from math import isfinite, log2, log10, sqrt
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bearingflow.readers.channel import Timing
from bearingflow.readers.facts import first_moment
from bearingflow.readers.units import SECONDS, believed, from_step, spelling
from bearingflow.signals.preprocessing import RATE_TOLERANCE

_SOURCE = "its time column"
_FITTED = 100_000
# The most that rounding may blur the rate, and the most that the rate may drift, as shares.
_COARSEST = 0.05
_MOST_DRIFT = 0.02
# Seconds since 1970 or 1904, from about 2001 on.
_EPOCH = (1e9, 4.5e9)
_LABVIEW_ONLY = 3e9


def timing_of(times: NDArray[Any], unit: str) -> Timing:
    """The rate of evenly spaced `times`, or else where they stop being so."""
    if times.dtype.kind in "mM":
        times, unit = (times - times[0]) / np.timedelta64(1, "s"), "s"
    unit = unit or _epoch_unit(float(times[0]))
    if times.dtype.kind != "f":
        # Nanoseconds since 1970 have more digits than a float holds.
        times = (times.astype(np.int64) - int(times[0])).astype(np.float64)
    if len(times) < 2 or times[0] == times[-1]:
        return Timing(doubt=f"{_SOURCE} does not advance, so it gives no rate.")
    shortest, longest = _extreme_steps(times)
    if shortest < 0 and (bits := round(log2(min(-shortest, 2.0**64)))) in (16, 24, 32):
        # A counter of so many bits turned over. If it did not, the step there becomes a gap.
        times = np.unwrap(times, period=2.0**bits)
        shortest, longest = _extreme_steps(times)
    if fault := _fault(times, shortest, longest):
        return _uneven(fault)

    step, scatter = _fitted(times)
    drift = _drift(times, step) if scatter > 2 * longest else 0.0
    if drift > _MOST_DRIFT:
        return _uneven("is not evenly spaced")
    if unit and spelling(unit) not in SECONDS:
        return from_step(step, unit, _SOURCE)
    error = 2 * scatter / (step * len(times)) + 1e-9
    if error > _COARSEST:
        return Timing(doubt=f"{_SOURCE} is rounded too coarsely to give the rate.")
    rate = _rounded(1 / (step * SECONDS.get(spelling(unit), 1)), error, len(times))
    return believed(rate, _SOURCE, RATE_TOLERANCE + max(error, drift), unit=bool(unit))


def start_of(times: NDArray[Any]) -> datetime | None:
    """When a clock starts, if it holds dates or counts from 1970."""
    if times.dtype.kind == "M":
        return first_moment([str(times[0])])
    if times.dtype.kind == "m" or not (unit := _epoch_unit(float(times[0]))):
        return None
    seconds = float(times[0]) * SECONDS[unit]
    return datetime.fromtimestamp(seconds, UTC) if seconds < _LABVIEW_ONLY else None


def _epoch_unit(time: float) -> str:
    """The unit in which `time` is a date of this century, if there is one."""
    fitting = (u for u in ("s", "ms", "us", "ns") if _EPOCH[0] < time * SECONDS[u] < _EPOCH[1])
    return next(fitting, "")


def _extreme_steps(times: NDArray[Any]) -> tuple[float, float]:
    """The shortest and the longest step, found piece by piece so as to stay in the cache."""
    pieces = (np.diff(times[at : at + _FITTED + 1]) for at in range(0, len(times) - 1, _FITTED))
    extremes = np.array([(steps.min(), steps.max()) for steps in pieces])
    return float(extremes.min()), float(extremes.max())


def _fault(times: NDArray[Any], shortest: float, longest: float) -> str:
    """Where the clock runs backwards or skips, if it does."""
    if not (shortest >= 0 and isfinite(longest)):
        steps = np.diff(times)
        at = int(np.argmin((steps >= 0) & np.isfinite(steps)))
        return f"{'runs backwards' if steps[at] < 0 else 'lacks a value'} after sample {at + 1}"
    # A clock with a fixed number of digits ticks most coarsely at its end.
    tick = max(_usual(np.diff(times[:_FITTED])), _usual(np.diff(times[-_FITTED:]), last=64))
    if longest <= 1.5 * tick:
        return ""
    steps = np.diff(times)
    # Rounding makes double ticks again and again, where a tick is one unit of the last digit.
    # Jitter makes them too, and makes up for them with short ones.
    powers = (log10(tick), log2(tick)) if tick else ()
    last_digit = any(abs(power - round(power)) < 1e-3 for power in powers)
    explained = last_digit or shortest < 0.75 * tick
    if explained and longest <= 2.5 * tick and np.sum(steps > 1.5 * tick) >= 3:
        return ""
    at = int(steps.argmax())
    return f"has a gap after sample {at + 1}, from {times[at]:g} to {times[at + 1]:g}"


def _usual(steps: NDArray[Any], last: int = _FITTED) -> float:
    ticks = steps[steps > 0][-last:]
    return float(np.median(ticks)) if len(ticks) else 0.0


def _fitted(times: NDArray[Any]) -> tuple[float, float]:
    """The slope of the least-squares line through `times`, and their greatest distance from it."""
    index = np.arange(0, len(times), len(times) // _FITTED + 1)
    elapsed = times[index].astype(np.float64) - float(times[0])
    index, elapsed = index - index.mean(), elapsed - elapsed.mean()
    step = float(np.sum(index * elapsed) / np.sum(index * index))
    return step, float(np.abs(elapsed - step * index).max())


def _drift(times: NDArray[Any], step: float) -> float:
    """How far the step of any eighth of the recording lies from the whole's, as a share."""
    edges = np.unique(np.linspace(0, len(times) - 1, 9).astype(int))
    return float(np.abs(np.diff(times[edges]) / np.diff(edges) / step - 1).max())


def _rounded(rate: float, error: float, count: int) -> float:
    """The rate in hundreds, or else in whole Hz, where the clock's `error` leaves room for it."""
    # The fit averages the rounding of `count` times away, but for a part of order error squared.
    left_by_fit = 4 * error**2 + error * max(2 / sqrt(count), 0.02)
    for digits, within in ((-2, left_by_fit), (0, error)):
        if abs(round(rate, digits) - rate) <= within * rate:
            return round(rate, digits)
    return rate


def _uneven(how: str) -> Timing:
    return Timing(doubt=f"{_SOURCE} {how}.", uneven=True)
