"""A file's signals, each with what the clocks, rates and speeds beside it say."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from bearingflow.errors import BearingflowError
from bearingflow.readers.channel import SHORT, SHORT_SHARE, SPECTRUM, Channel, Timing
from bearingflow.readers.clock import start_of, timing_of
from bearingflow.readers.facts import agreed, described, kind_of
from bearingflow.readers.roles import is_time, own_name, role_of, words
from bearingflow.readers.split_clock import with_clocks_joined
from bearingflow.readers.units import RPM, SECONDS, spelling, split_unit
from bearingflow.signals.preprocessing import RATE_TOLERANCE

_SPECTRAL_WORDS = {"fft", "psd", "spectrum", "spektrum", "频谱"}


@dataclass(frozen=True)
class _Placed:
    """A column, what it is, and where it stands."""

    column: Channel
    role: str
    table: int
    position: int


def signals(*tables: Sequence[Channel], aligned: bool = False) -> list[Channel]:
    """The columns that are waveforms, each with what the others say of its rate and speed.

    The columns of a table that is `aligned` begin together, so that a longer clock serves too.
    """
    placed = []
    for number, table in enumerate(tables):
        columns = list(with_clocks_joined([column for column in table if len(column.samples)]))
        before = ("", 0)
        for position, column in enumerate(columns):
            unit = _own_unit(column, columns)
            role = role_of(column, unit, alone=len(columns) == len(tables) == 1)
            if aligned and role == "frequency" and before == ("time", len(column.samples)):
                continue  # Straight after a clock and as long, it is a drive's in a run-up.
            before = role, len(column.samples)
            placed.append(_Placed(_interpreted(column, role, unit), role, number, position))

    # Pulses under the name of a speed come last, so that they shift no other channel's number.
    ordered = [each for role in ("signal", "pulses") for each in placed if each.role == role]
    found = [_timed(signal, placed, aligned) for signal in ordered]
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


def _own_unit(column: Channel, columns: Sequence[Channel]) -> str:
    """A unit that the file states for all its columns, such as g, is not its clock's or speed's."""
    name, unit = split_unit(own_name(column))
    shared = len(columns) > 1 and all(other.unit == column.unit for other in columns)
    stated = column.unit if spelling(column.unit) in SECONDS or not shared else ""
    return name if is_time(name) and name in SECONDS else unit or stated


def _interpreted(column: Channel, role: str, unit: str) -> Channel:
    """The column with the timing or the speed that its values show."""
    samples = column.samples
    if role == "time":
        start = start_of(samples) or column.time
        return replace(column, timing=timing_of(samples, unit), time=start)
    if role == "frequency" or words(own_name(column)) & _SPECTRAL_WORDS:
        return replace(column, timing=SPECTRUM)
    if role not in ("rate", "speed"):
        return column
    known = samples[np.isfinite(samples)]
    usual = float(np.median(known)) if len(known) else 0.0
    if role == "rate":
        return described(column.name, samples, [(f"sample rate ({unit})", usual)])
    if not (factor := RPM.get(spelling(unit), kind_of(own_name(column)) == "rpm")):
        return replace(column, unit="", rpm=None)
    rpm = abs(usual) * factor or None
    return replace(column, samples=np.abs(samples * float(factor)), unit="rpm", rpm=rpm)


def _timed(signal: _Placed, placed: Sequence[_Placed], aligned: bool) -> Channel:
    """The signal with the timing of its axis, and with the speeds that go with it."""

    def beside(role: str) -> list[Channel]:
        """The columns of the signal's own table, or if it has none, those of the others."""
        found = [other for other in placed if other.role == role]
        own = [other for other in found if other.table == signal.table]
        return [other.column for other in own or found]

    channel = signal.column
    timings = [channel.timing, *(rate.timing for rate in beside("rate") if rate.timing.rate)]
    axes = [other for other in placed if other.role in ("time", "frequency")]
    if axis := _axis_of(signal, axes, aligned):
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
        """The signal's own table comes first, then its length, then the nearest to its left."""
        offset = axis.position - signal.position
        if aligned:
            other_length = len(axis.column.samples) - len(samples) >= SHORT
            return abs(axis.table - signal.table), other_length, offset > 0, abs(offset)
        # Variables have no layout. But a spectrum is not negative, and names go in pairs.
        negative = axis.role == "frequency" and samples.min() < 0
        shared_words = len(words(axis.column.name) & words(signal.column.name))
        return negative, -shared_words, offset > 0, abs(offset)

    ranked = [axis.column for axis in sorted(filter(fits, axes), key=remoteness)]
    if ranked and _is_vague(ranked[0].timing):
        ranked.sort(key=lambda axis: axis.timing == SPECTRUM or _is_vague(axis.timing))
    return ranked[0] if ranked else None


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
