"""Telling a file's signals from its clocks, counters, speeds and spectra."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bearingflow.errors import BearingflowError
from bearingflow.readers.channel import SHORT, SHORT_SHARE, SPECTRUM, Channel, Timing
from bearingflow.readers.clock import start_of, timing_of
from bearingflow.readers.facts import agreed, described, is_frequency, kind_of
from bearingflow.readers.split_clock import with_clocks_joined
from bearingflow.readers.units import PER_MINUTE, RPM, SECONDS, spelling, split_unit
from bearingflow.signals.preprocessing import RATE_TOLERANCE

_TIME = re.compile(
    r"t|(date|rel(ative)?|abs(olute)?|elapsed|sample|unix|epoch|utc|gps)?time(stamp)?s?"
    r"|(seconds|time)?elapsed|epoch|xvalue|(uhr)?zeit(stempel)?|temps|tiempo|tempo|时间戳?|時間"
)
_INDEX = re.compile(
    r"index|idx|indexlevel0|unnamed0|seq(uence)?|row|(sample|packet|frame|scan)"
    r"(index|number|no|id|count(er)?)|year|month|day|date|hours?|minutes?|序号"
)
_NOTES = re.compile(r"(comment|note|remark|annotation|kommentar)s?|备注")
_SPECTRAL_WORDS = {"fft", "psd", "spectrum", "spektrum", "频谱"}
_TIMELIKE = re.compile(r"\b(t|ts|x)\d*\b|time|sec|clock|unix|epoch|zeit")
# A run this long that never falls is no vibration.
_RISING = 16
_LOOKED_AT = 10_000


@dataclass(frozen=True)
class _Placed:
    """A column, and where it stands."""

    column: Channel
    table: int
    position: int


def is_time(heading: str) -> bool:
    name, _ = split_unit(heading)
    # A lone `s` or `h` may be a signal, and `min` a statistic.
    return bool(_TIME.fullmatch(name)) or (name != "s" and SECONDS.get(name, 60) <= 1)


def is_index(heading: str) -> bool:
    return bool(_INDEX.fullmatch(split_unit(heading)[0]))


def is_note(heading: str) -> bool:
    return bool(_NOTES.fullmatch(split_unit(heading)[0]))


def words(name: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", name.casefold()))


def signals(*tables: Sequence[Channel], aligned: bool = False) -> list[Channel]:
    """The columns that are waveforms, each with what the others say of its rate and speed.

    The columns of a table that is `aligned` begin together, so that a longer clock serves too.
    """
    roles: dict[str, list[_Placed]] = defaultdict(list)
    for number, table in enumerate(tables):
        columns = list(with_clocks_joined([column for column in table if len(column.samples)]))
        before = ("", 0)
        for position, column in enumerate(columns):
            unit = _own_unit(column, columns)
            role = _role(column, unit, alone=len(columns) == len(tables) == 1)
            if aligned and role == "frequency" and before == ("time", len(column.samples)):
                continue  # Straight after a clock and as long, it is a drive's in a run-up.
            before = role, len(column.samples)
            if role == "time":
                timing, start = timing_of(column.samples, unit), start_of(column.samples)
                role, column = "axis", replace(column, timing=timing, time=start or column.time)
            elif role == "frequency":
                role, column = "axis", replace(column, timing=SPECTRUM)
            elif role in ("rate", "speed"):
                column = _reading(column, unit, role)
            roles[role].append(_Placed(column, number, position))

    # Pulses under the name of a speed come last, so that they shift no other channel's number.
    found = [_timed(signal, roles, aligned) for signal in roles["signal"] + roles["pulses"]]
    waveforms = [channel for channel in found if channel.timing != SPECTRUM]
    if found and not waveforms:
        raise BearingflowError(SPECTRUM.doubt)
    return waveforms


def without_short(channels: Sequence[Channel]) -> list[Channel]:
    """The channels, less those that are far shorter than the longest and not merely slower."""
    if not channels:
        return []
    longest = max(channels, key=lambda channel: len(channel.samples))

    def is_long(channel: Channel) -> bool:
        share = len(channel.samples) / len(longest.samples)
        rate, fastest = channel.timing.rate, longest.timing.rate
        if fastest and not rate:
            return share >= 0.5  # A trend, most likely.
        slower = fastest / rate if rate and fastest else 1
        return share * max(slower, 1) >= SHORT_SHARE

    return list(filter(is_long, channels))


def _leaf(column: Channel) -> str:
    """A struct's field or a group's channel, without the names above it."""
    return re.sub(r"^(\w+\.)+(?=[^\W\d])", "", column.name)


def _own_unit(column: Channel, columns: Sequence[Channel]) -> str:
    """A unit that the file states for all its columns, such as g, is not its clock's or speed's."""
    name, unit = split_unit(_leaf(column))
    shared = len(columns) > 1 and all(other.unit == column.unit for other in columns)
    stated = column.unit if spelling(column.unit) in SECONDS or not shared else ""
    return name if is_time(name) and name in SECONDS else unit or stated


def _role(column: Channel, unit: str, *, alone: bool) -> str:
    """What the column is, by its name if that tells, else by whether it only rises."""
    heading, samples = _leaf(column), column.samples
    name, _ = split_unit(heading)
    kind = kind_of(heading)
    # `T` may as well be a temperature or a torque.
    if samples.dtype.kind in "mM" or (is_time(heading) and (name != "t" or _rises(samples))):
        return "time"
    if is_index(heading) or is_note(heading):
        return "index"
    if alone:
        return "signal"
    if kind.endswith("rate") and samples[0] == samples[-1]:
        return "rate"
    if spelling(unit) in PER_MINUTE and not is_frequency(name):
        return "speed"
    if kind in ("rpm", "speed") and spelling(unit) in ("", *RPM):
        return "pulses" if not unit and _swings(samples, kind) else "speed"
    if len(samples) < _RISING or not (_rises(samples) or _counts(samples)):
        return "signal"
    if is_frequency(heading) or is_frequency(unit) or name == "f":
        return "frequency"
    if spelling(unit) in SECONDS:
        return "time"
    unnamed = re.fullmatch(r"\d*|.*:\d+", column.name)
    timelike = unnamed or _TIMELIKE.search(column.name.casefold().replace("_", " "))
    return "time" if timelike and not _counts(samples) else "index"


def _rises(samples: NDArray[Any]) -> bool:
    """One step back in a hundred leaves it a clock, and one step up alone makes it a trigger."""
    for part in (samples[:_LOOKED_AT], samples[:: len(samples) // _LOOKED_AT + 1]):
        falls, rises = int(np.sum(part[1:] < part[:-1])), int(np.sum(part[1:] > part[:-1]))
        if falls > max(rises // 100, rises > _RISING):
            return False
    return rises > 1


def _counts(samples: NDArray[Any]) -> bool:
    """Whether it goes up by one, but for where a counter of a few bits turns over."""
    steps = np.diff(samples[:_LOOKED_AT].astype(np.float64))
    others = steps[steps != 1]
    return len(others) <= len(steps) // 100 or bool(np.isin(1 - others, (16, 32, 64)).all())


def _swings(samples: NDArray[Any], kind: str) -> bool:
    """Whether it goes to and fro between about zero and its peak, as no shaft's speed does."""
    part = samples[: 10 * _LOOKED_AT].astype(np.float64)
    low, high = part.min(), part.max()
    crossings = np.count_nonzero(np.diff(part > (low + high) / 2))
    # A stopped machine's `rpm` flickers about zero, but unlike pulses it keeps to the middle.
    middling = np.mean(np.abs(part - (low + high) / 2) < (high - low) / 4) > 0.4
    return bool(crossings >= 8 and low < high / 2 and not (middling and kind == "rpm"))


def _reading(column: Channel, unit: str, role: str) -> Channel:
    """A column of speed in rpm, or one of the rate, with the value that it states."""
    known = column.samples[np.isfinite(column.samples)]
    usual = float(np.median(known)) if len(known) else 0.0
    if role == "rate":
        return described(column.name, column.samples, [(f"sample rate ({unit})", usual)])
    if not (factor := RPM.get(spelling(unit), kind_of(_leaf(column)) == "rpm")):
        return replace(column, unit="", rpm=None)
    rpm = abs(usual) * factor or None
    return replace(column, samples=np.abs(column.samples * float(factor)), unit="rpm", rpm=rpm)


def _timed(signal: _Placed, roles: dict[str, list[_Placed]], aligned: bool) -> Channel:
    """The signal with the timing of its axis, and with the speeds that go with it."""
    channel = signal.column
    if words(_leaf(channel)) & _SPECTRAL_WORDS:
        return replace(channel, timing=SPECTRUM)

    def beside(role: str) -> list[Channel]:
        """The columns of the signal's own table, or if it has none, those of the others."""
        own = [other for other in roles[role] if other.table == signal.table]
        return [other.column for other in own or roles[role]]

    timings = [channel.timing, *(rate.timing for rate in beside("rate") if rate.timing.rate)]
    if axis := _axis_of(signal, roles["axis"], aligned):
        timings.insert(0, axis.timing)
        # What stands below the clock's last row, such as a mean, is no sample.
        samples = channel.samples[: len(axis.samples)]
        channel = replace(channel, samples=samples, time=axis.time or channel.time)
    speeds = [_stretched(speed, len(channel.samples), aligned) for speed in beside("speed")]
    rpm = channel.rpm or next((speed.rpm for speed in speeds if speed.rpm), None)
    return replace(channel, timing=agreed(timings), rpm=rpm, speeds=tuple(speeds))


def _axis_of(signal: _Placed, axes: Sequence[_Placed], aligned: bool) -> Channel | None:
    """The column of time or frequency that the signal runs along."""
    samples = signal.column.samples

    def fits(axis: _Placed) -> bool:
        spare = len(axis.column.samples) - len(samples)
        if aligned:
            return spare > -SHORT if axis.table == signal.table else not spare
        # A signal that has a rate needs no clock from another struct.
        apart = axis.column.name.rpartition(".")[0] != signal.column.name.rpartition(".")[0]
        return not spare and not (apart and signal.column.timing.rate)

    def remoteness(axis: _Placed) -> tuple[int, ...]:
        other_length = abs(len(axis.column.samples) - len(samples)) >= SHORT
        by_content = (0, 0)
        if not aligned:
            # Variables have no layout: a spectrum is not negative, and names go in pairs.
            negative = axis.column.timing == SPECTRUM and samples.min() < 0
            by_content = (negative, -len(words(axis.column.name) & words(signal.column.name)))
        offset = axis.position - signal.position
        return (abs(axis.table - signal.table), other_length, *by_content, offset > 0, abs(offset))

    ranked = [axis.column for axis in sorted(filter(fits, axes), key=remoteness)]
    if not ranked or not _is_vague(ranked[0].timing):
        return ranked[0] if ranked else None
    precise = (a for a in ranked if a.timing != SPECTRUM and not _is_vague(a.timing))
    return next(precise, ranked[0])


def _is_vague(clock: Timing) -> bool:
    """True of a logger's wall clock, which a proper time column beside it outranks."""
    return not clock.uneven and (not clock.rate or clock.slack > 2 * RATE_TOLERANCE)


def _stretched(speed: Channel, length: int, aligned: bool) -> Channel:
    """The speed at each of `length` samples. One that was logged more slowly is interpolated."""
    values = speed.samples[:length] if aligned else speed.samples
    known = np.flatnonzero(np.isfinite(values))
    if len(known) and not len(known) == len(values) == length:
        step = 1 if aligned else len(values) / length
        values = np.interp(np.arange(length) * step, known, values[known])
    return replace(speed, samples=values)
