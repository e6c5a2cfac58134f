"""From a file's channels, and what the user knows of them, to a recording."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bearingflow.bearings import Bearings, BearingSpec, identify
from bearingflow.bearings.own import own_bearings
from bearingflow.data.channels import ALL, choose, named
from bearingflow.data.recording import Recording, stretched
from bearingflow.data.tables.nameplate import Speed, bearing_in, positive, speeds
from bearingflow.data.units import UNITS, checked_unit, conversion
from bearingflow.errors import BearingflowError
from bearingflow.readers import channels
from bearingflow.readers.channel import Channel
from bearingflow.text import ENCODING

Inputs = Mapping[str, Any]

UNKNOWN_BEARING = (
    "The geometry of bearing {} is not known, so it is treated as not given. "
    "Add it to bearings.csv to use its fault frequencies."
)
_IN_RECORDINGS = "in the rate column of recordings.csv, or with --rate"
_IN_MACHINES = "in the rate column of machines.csv"


def read(
    path: str | Path,
    *,
    rate: float | None = None,
    channel: str | int | None = None,
    rpm: Speed | None = None,
    tacho: str | int | None = None,
    bearing: BearingSpec | None = None,
    unit: str | None = None,
    scale: float | None = None,
    encoding: str = ENCODING,
) -> Recording:
    """The recording in a file of any format that is read.

    Args:
        path: The file.
        rate: In Hz. Needed where the file states none, and must agree where it does.
        channel: A name, a number from 1, several joined by `+`, or `"all"`. Needed where the file
            has several.
        rpm: A nameplate or measured speed, or a range: `"300-1800"` or `(300, 1800)`. It overrules
            the file's own.
        tacho: The channel that holds a tachometer's pulses, or the speed.
        bearing: A designation, fault orders or a geometry, as for `fault_orders`; or several, as
            in `"6309-2Z / 6207-2Z"`. An unknown designation becomes one of the `warnings`.
        unit: `"g"`, `"m/s2"` or `"mm/s"`, for physical levels where the file states no unit.
        scale: The factor that turns the file's numbers into `unit`.
        encoding: Of a text file.

    Raises:
        BearingflowError: The file cannot be read, or a keyword does not fit it.

    Example:
        >>> read("pump.wav", channel="all", rpm=1480, bearing="6309", unit="g", scale=50).unit
        'g'
    """
    given = {"rate": rate, "channel": channel, "rpm": rpm, "tacho": tacho, "bearing": bearing}
    given |= {"unit": checked_unit(unit), "scale": scale}
    return recording_of(path, channels(path, encoding=encoding), given, encoding=encoding)


def recording_of(
    path: str | Path,
    found: Sequence[Channel],
    given: Inputs,
    defaults: Inputs | None = None,
    *,
    encoding: str = ENCODING,
) -> Recording:
    """The recording among a file's channels, which are read once for any number of calls.

    Both mappings have `read`'s keywords or a table's columns. What is `given` overrules the file.
    `defaults`, a row of `machines.csv`, only fills in what the file does not state; where it names
    no channel, all are taken.
    """
    given, fallback = _filled(given), _filled(defaults or {})
    if defaults is not None and sum(channel.usual for channel in found) != 1:
        fallback = {"channel": ALL, **fallback}
    wishes = {**fallback, **given}
    with _naming(path):
        tacho = _tacho(found, wishes.get("tacho"))
        chosen, notes = choose(found, wishes.get("channel"), tacho)
        bearings = _bearings(bearing_in(given) or bearing_in(fallback), Path(path), encoding)
        notes += map(UNKNOWN_BEARING.format, bearings.unknown)
        stated = next((channel.rpm for channel in chosen if channel.rpm), None)
        speed = given.get("rpm", stated or fallback.get("rpm"))
        rpm = () if speed is None else speeds(speed)
        advice = _IN_RECORDINGS if defaults is None else _IN_MACHINES
        first, *others = (_signal(c, tacho, given, fallback, notes, advice) for c in chosen)
    return replace(
        first,
        path=str(path),
        rpm=rpm[-1] if rpm else None,
        rpm_range=(rpm[0], rpm[1]) if len(rpm) > 1 else None,
        orders=bearings.known[0] if bearings.known else None,
        other_bearings=bearings.known[1:],
        other_channels=tuple(others),
    )


def rate_of(path: str | Path, channel: Channel, given: float | None) -> float:
    """The rate that the user gave, if the file does not contradict it, or else the file's."""
    with _naming(path):
        return _rate(channel, given, _IN_RECORDINGS)


@contextmanager
def _naming(path: str | Path) -> Iterator[None]:
    try:
        yield
    except BearingflowError as error:
        raise BearingflowError(f"{path}: {error}") from None


def _filled(inputs: Inputs) -> Inputs:
    return {name: value for name, value in inputs.items() if value is not None and value != ""}


def _tacho(found: Sequence[Channel], wanted: str | int | None) -> Channel | None:
    """A column of speeds is no channel, and is found by its name."""
    columns = {column.name: column for channel in found for column in channel.speeds}
    return None if wanted is None else named([*found, *columns.values()], wanted)


def _bearings(bearing: BearingSpec | None, file: Path, encoding: str) -> Bearings:
    return identify(bearing, lambda: own_bearings(file, encoding)) if bearing else Bearings()


def _signal(
    channel: Channel,
    tacho: Channel | None,
    given: Inputs,
    defaults: Inputs,
    notes: Sequence[str],
    advice: str,
) -> Recording:
    """One channel at its rate and in its unit, without what all channels share."""
    told = given.get("rate", None if channel.timing.rate else defaults.get("rate"))
    rate = _rate(channel, None if told is None else positive(told, "rate"), advice)
    unit, factor, remarks = _calibration(channel, given, defaults)
    samples = np.ascontiguousarray(channel.samples)
    if factor != 1:
        with np.errstate(over="ignore"):  # `prepared` refuses what is no longer finite
            samples = samples * factor
    if channel.timing.uneven:
        remarks.append(f"Uneven sampling: {channel.timing.doubt}")
    return Recording(
        samples,
        rate,
        channel=channel.name,
        unit=unit,
        warnings=(*notes, *remarks),
        tacho=_aligned(tacho, len(samples), rate) if tacho else None,
    )


def _aligned(tacho: Channel, size: int, rate: float) -> NDArray[Any]:
    """The tacho's value at each of a signal's samples. One that ends early holds its last."""
    seconds = len(tacho.samples) / (tacho.timing.rate or rate)
    values = stretched(tacho.samples, max(1, round(seconds * rate)))[:size]
    return np.pad(values, (0, size - len(values)), mode="edge")


def _calibration(channel: Channel, given: Inputs, defaults: Inputs) -> tuple[str, float, list[str]]:
    """The unit, the factor that turns the file's numbers into it, and notes."""
    stated = conversion(channel.unit)
    # A table's unit stands against a file's volts only together with a factor.
    yields = not channel.unit or (not stated and "scale" in defaults)
    told = {**defaults, **given} if yields else given
    scale = positive(told.get("scale", 1), "scale")
    wanted, notes = conversion(str(told.get("unit", ""))), []
    if "unit" in told and not wanted:
        notes.append(f"The unit {told['unit']!r} is none of {', '.join(UNITS)}, and is ignored.")
    if wanted and channel.unit and wanted != stated and "scale" not in told:
        notes.append(f"The file states {channel.unit}, but is read as {told['unit']}, as given.")
    if known := wanted or stated:
        return known.unit, scale * known.factor, notes
    return channel.unit if scale == 1 else "", scale, notes


def _rate(channel: Channel, given: float | None, advice: str) -> float:
    timing = channel.timing
    if given and not timing.allows(given):
        raise BearingflowError(
            f"the given rate of {given:g} Hz contradicts {timing.source}, "
            f"which gives {timing.rate:g} Hz."
        )
    if rate := given or timing.rate:
        return float(rate)
    purpose = "To read it regardless, give" if timing.uneven else "Give"
    raise BearingflowError(f"{timing.doubt} {purpose} the rate in Hz {advice}.")
