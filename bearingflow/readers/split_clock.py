"""Clocks that take several columns, such as hour, minute, second and microsecond.

They are told by how they count: each part rises for as long as those before it stand still.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile
from math import log10
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bearingflow.readers.channel import SHORT, Channel
from bearingflow.readers.units import SECONDS, spelling, split_unit

_DAY = 86400
_LOOKED_AT = 100_000
_UNITS = {**SECONDS, "hh": 3600, "m": 60, "mm": 60, "ss": 1, "year": _DAY, "month": _DAY}
_OTHER_NAMES = re.compile(r"\d*|.*:\d+|(sub|frac).*|.*(time|stamp|epoch)", re.IGNORECASE)


def with_clocks_joined(columns: Sequence[Channel]) -> Iterator[Channel]:
    """The columns, with one of seconds in the place of each split clock."""
    at = 0
    while at < len(columns):
        parts = _clock_at(columns[at:], leading=not at)
        if len(parts) < 2:
            yield columns[at]
        elif _last_is_whole_clock(parts):
            yield parts[-1]
        else:
            seconds = _seconds([part.samples for part in parts], list(map(_unit, parts)))
            yield Channel("time", seconds, unit="s", time=parts[0].time)
        at += len(parts) or 1


def _unit(column: Channel) -> float | None:
    name, unit = split_unit(column.name.rpartition(".")[2])
    return _UNITS.get(spelling(unit or column.unit)) or _UNITS.get(name)


def _clock_at(columns: Sequence[Channel], *, leading: bool) -> list[Channel]:
    """The first columns, if they are one clock. A dead sensor stands still too, and is no part."""
    candidates = takewhile(lambda c: _unit(c) or _OTHER_NAMES.fullmatch(c.name), columns)
    parts = list(_counting_parts(candidates))
    moving = [at for at, part in enumerate(parts) if np.ptp(part.samples[:_LOOKED_AT])]
    if not moving:
        # Within one second, only their place and size show that these are a time of day.
        first = [part.samples[0] for part in parts[:3]]
        of_day = len(first) == 3 and first[0] < 24 and 0 < max(first) < 60
        return parts[:3] if leading and of_day else []
    parts = parts[: moving[-1] + 1]
    since_1970 = parts[0].samples[0] > 1e9
    certain = len(moving) > 1 or len(parts) > 2 or since_1970 or _unit(parts[0])
    return parts if certain else []


def _counting_parts(columns: Iterator[Channel]) -> Iterator[Channel]:
    """The columns for as long as each one rises wherever those before it stand still."""
    still = None
    for column in columns:
        part = column.samples[:_LOOKED_AT]
        if len(part) < SHORT or part.dtype.kind not in "iuf" or not part.min() >= 0:
            return
        steps = np.diff(part.astype(np.float64))
        # The first part may turn over once, at midnight or on the hour.
        turns_over = still is None and part.max() in (23, 59) and part[-1] < part[0]
        if still is None:
            still, length = np.ones(len(steps), bool), len(column.samples)
        if len(column.samples) != length or still.mean() < 0.5:
            return
        if np.sum(steps[still] < 0) > max(np.sum(steps[still] > 0) // 100, turns_over):
            return
        still &= steps == 0
        yield column


def _last_is_whole_clock(parts: Sequence[Channel]) -> bool:
    """True if the last part does not turn over when the others tick."""
    before, last = (part.samples[:_LOOKED_AT] for part in parts[-2:])
    return bool(np.ptp(before)) and bool(np.all(last[1:] >= last[:-1]))


def _seconds(parts: Sequence[NDArray[Any]], units: Sequence[float | None]) -> NDArray[np.float64]:
    """A split clock as seconds. `units` are the parts' own, in seconds, where they are named."""
    parts = [part.astype(np.float64) for part in parts]
    if not units[-1]:
        units = _units_by_place(parts)
    # The date is left out, and midnight unwrapped. So is the hour, or the minute, if none is given.
    used = [(part, unit) for part, unit in zip(parts, units, strict=True) if unit and unit < _DAY]
    seconds = sum(((part - part[0]) * unit for part, unit in used), np.zeros(len(parts[0])))
    first, unit = used[0] if used else (seconds, 3600)
    period = _DAY if unit == 3600 or first.max() > 60 else 60 * unit
    return np.unwrap(seconds, discont=0.9 * period, period=period)


def _units_by_place(parts: Sequence[NDArray[Any]]) -> list[float | None]:
    """Seconds come after the hour and the minute, with a date before or fractions behind."""
    if 1970 <= parts[0][0] < 2200 and len(parts) > 5:
        second = 5
    elif parts[0].max() > 61:
        second = 0
    else:
        second = min(max((at for at, part in enumerate(parts) if part.max() <= 61), default=0), 2)
    whole: list[float | None] = [None, None, None, 3600, 60, 1]
    fractions = parts[second + 1 :]
    if len(fractions) == 1:
        return [*whole[-second - 1 :], _fraction_unit(parts[second], fractions[0])]
    return [*whole[-second - 1 :], *(1e-3**place for place in range(1, len(fractions) + 1))]


def _fraction_unit(second: NDArray[Any], fraction: NDArray[Any]) -> float | None:
    """What a fraction of a second counts: told by where it turns over, or else by its size."""
    steps = np.diff(fraction)
    ticks = np.diff(second) != 0
    step = float(steps[~ticks].mean())
    if ticks.any():
        per_second = max(step - float(steps[ticks][0]), step, 1.0)
        power = 10.0 ** round(log10(per_second))
        return 1 / (power if abs(per_second / power - 1) < 0.02 else per_second)
    if step == 1:
        return None  # It may as well count samples.
    return next((1 / size for size in (1, 1e3, 1e6, 1e9) if fraction.max() < size), None)
