"""Telling a file's signals from its columns of time, index and speed."""

import re
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bearingflow.data.selection import fold
from bearingflow.errors import BearingflowError
from bearingflow.readers.channel import SPECTRUM, Channel, Timing
from bearingflow.readers.clock import timing_of
from bearingflow.readers.facts import HERTZ, SECONDS, agreed, described, kind_of, split_unit
from bearingflow.signals.preprocessing import RATE_TOLERANCE

_TIME = re.compile(
    r"t|(date|rel(ative)?|elapsed|sample)?time(stamp)?s?|elapsed|xvalue|zeit|temps|tiempo|时间"
)
_INDEX = re.compile(r"index|idx|indexlevel0|unnamed0|seq(uence)?|sample(index|number|no)|row")
# A run this long that never falls is no vibration.
_RISING = 16
_LOOKED_AT = 10_000


def is_time(heading: str) -> bool:
    name, _ = split_unit(heading)
    return bool(_TIME.fullmatch(name)) or name in SECONDS.keys() - {"s", "min"}


def signals(columns: list[Channel], *, aligned: bool = False) -> list[Channel]:
    """The columns that are signals, each with what the others say of its rate and speed.

    A signal keeps the time of the nearest time column of its length, looking left first. Columns
    that are `aligned` begin together, so that a longer time column serves too.
    """
    columns = [column for column in columns if len(column.samples)]
    clocks: list[tuple[int, int, Timing]] = []
    readings: list[Channel] = []
    found: dict[int, Channel] = {}
    for position, column in enumerate(columns):
        role = _role(column, alone=len(columns) == 1)
        if role == "time":
            timing = timing_of(column.samples, _time_unit(column, columns))
            clocks.append((position, len(column.samples), timing))
        elif role == "reading":
            value = float(np.median(column.samples))
            heading = f"{split_unit(_leaf(column))[0]} ({column.unit})"
            readings.append(described("", column.samples, [(heading, value)]))
        elif role == "signal":
            found[position] = column
    rates = [reading.timing for reading in readings if reading.timing.rate]
    rpm = next((reading.rpm for reading in readings if reading.rpm), None)
    channels = []
    for position, channel in found.items():
        own = {
            (_is_vague(clock), at > position, abs(at - position)): clock
            for at, size, clock in clocks
            if size == len(channel.samples) or (aligned and size > len(channel.samples))
        }
        timing = agreed([channel.timing, *rates, *(own[rank] for rank in sorted(own)[:1])])
        channels.append(replace(channel, timing=timing, rpm=channel.rpm or rpm))
    return channels


def _time_unit(clock: Channel, columns: list[Channel]) -> str:
    """A unit that the file states for all its columns, such as g, is not the clock's."""
    name, unit = split_unit(_leaf(clock))
    shared = sum(column.unit == clock.unit for column in columns) > 1
    stated = clock.unit if fold(clock.unit) in SECONDS or not shared else ""
    return name if name in SECONDS else unit or stated


def _is_vague(clock: Timing) -> bool:
    """True of a logger's wall clock, which a proper time column beside it outranks."""
    return not clock.uneven and (not clock.rate or clock.slack > 2 * RATE_TOLERANCE)


def _leaf(column: Channel) -> str:
    """A struct's field or a group's channel, without the names above it."""
    return re.sub(r"^(\w+\.)+(?=[^\W\d])", "", column.name)


def _role(column: Channel, *, alone: bool) -> str:
    heading, samples = _leaf(column), column.samples
    name, _ = split_unit(heading)
    # `T` may as well be a temperature or a torque.
    if samples.dtype.kind in "mM" or (is_time(heading) and (name != "t" or _mostly_rises(samples))):
        return "time"
    if _INDEX.fullmatch(name):
        return "index"
    if (
        kind_of(heading) in ("rate", "vague rate", "rpm", "speed")
        and not alone
        and samples.min() >= 0
    ):
        return "reading"
    if alone or len(samples) < _RISING or not _mostly_rises(samples) or samples[0] == samples[-1]:
        return "signal"
    if fold(column.unit) in HERTZ or name.startswith("freq"):
        raise BearingflowError(SPECTRUM)
    if fold(column.unit) in SECONDS:
        return "time"
    counts = np.all(np.diff(samples[:_RISING]) == 1)
    unnamed = re.fullmatch(r"x|\d*|.*:\d+", column.name.casefold())
    return "time" if unnamed and not counts else "index"


def _mostly_rises(samples: NDArray[Any]) -> bool:
    """One step back in a hundred leaves it a clock, whose fault is then reported."""
    for part in (samples[:_LOOKED_AT], samples[:: len(samples) // _LOOKED_AT + 1]):
        falls, rises = int(np.sum(part[1:] < part[:-1])), int(np.sum(part[1:] > part[:-1]))
        if falls > max(rises // 100, rises > _RISING):
            return False
    return True
