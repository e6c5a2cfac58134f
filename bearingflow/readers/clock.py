"""The sampling rate that a time column shows, however coarsely it was rounded."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from bearingflow.data.selection import fold
from bearingflow.readers.channel import Timing
from bearingflow.readers.facts import LOWEST_RATE, SECONDS
from bearingflow.signals.preprocessing import RATE_TOLERANCE

_SOURCE = "its time column"
_FITTED = 100_000
_COARSEST = 0.05


def timing_of(times: NDArray[Any], unit: str) -> Timing:
    """The rate of evenly spaced `times`, or else where they stop being so."""
    if times.dtype.kind in "mM":
        times, unit = (times - times[0]) / np.timedelta64(1, "s"), "s"
    elif times.dtype.kind != "f":
        # Nanoseconds since 1970 have more digits than a float holds.
        times = (times.astype(np.int64) - int(times[0])).astype(np.float64)
    if len(times) < 2 or times[0] == times[-1]:
        return Timing(doubt=f"{_SOURCE} does not advance, so it gives no rate.")
    steps = np.diff(times)
    if not steps.min() >= 0:
        at = int(np.argmin(steps >= 0))
        what = "runs backwards" if steps[at] < 0 else "lacks a value"
        return _uneven(f"{what} after sample {at + 1}")

    # A rounded clock ticks by one or two units of its last digit, and by two again and again.
    longest = float(steps.max())
    tick = max(_usual(steps[:_FITTED]), _usual(steps[-_FITTED:], last=64))
    if longest > 1.5 * tick and (longest > 2.5 * tick or np.sum(steps > 1.5 * tick) < 3):
        at = int(steps.argmax())
        return _uneven(f"has a gap after sample {at + 1}, from {times[at]:g} to {times[at + 1]:g}")

    index = np.arange(0, len(times), len(times) // _FITTED + 1)
    elapsed = times[index].astype(np.float64) - float(times[0])
    index, elapsed = index - index.mean(), elapsed - elapsed.mean()
    step = float(np.sum(index * elapsed) / np.sum(index * index))
    scatter = float(np.abs(elapsed - step * index).max())
    if scatter > 2 * longest:
        return _uneven("is not evenly spaced")

    rate = 1 / (step * SECONDS.get(fold(unit), 1))
    if unit and fold(unit) not in SECONDS:
        return Timing(doubt=f"{_SOURCE} is in {unit!r}, and not in s, ms, us, ns or min.")
    if not unit and rate < LOWEST_RATE:
        return Timing(
            doubt=f"{_SOURCE} steps by {step:g} and names no unit. Call it 'time (ms)' or the like."
        )
    error = 2 * scatter / (step * len(times)) + 1e-9
    if error > _COARSEST:
        return Timing(doubt=f"{_SOURCE} is rounded too coarsely to give the rate.")
    # Rounding errors cancel in the fit, all but a part that falls with the square of their share.
    for digits, within in ((-2, 4 * error**2 + error / 50), (0, error)):
        if abs(round(rate, digits) - rate) <= within * rate:
            return Timing(round(rate, digits), _SOURCE, RATE_TOLERANCE + error)
    return Timing(rate, _SOURCE, RATE_TOLERANCE + error)


def _usual(steps: NDArray[Any], last: int = _FITTED) -> float:
    ticks = steps[steps > 0][-last:]
    return float(np.median(ticks)) if len(ticks) else 0.0


def _uneven(how: str) -> Timing:
    return Timing(doubt=f"{_SOURCE} {how}.", uneven=True)
