"""From a file's channels, and what the user knows of them, to a recording."""

from math import inf
from pathlib import Path

import numpy as np

from bearingflow.bearings import BearingSpec, fault_orders
from bearingflow.data.recording import Recording
from bearingflow.data.selection import fold
from bearingflow.errors import LISTED, BearingflowError
from bearingflow.readers import channels
from bearingflow.readers.channel import Channel
from bearingflow.text import ENCODING


def read(
    path: str | Path,
    *,
    rate: float | None = None,
    channel: str | int | None = None,
    rpm: float | None = None,
    bearing: BearingSpec | None = None,
    encoding: str = ENCODING,
) -> Recording:
    """One channel of a file, by its name or its number from 1.

    `rate` is needed where the file states none, and must agree where it does. `rpm` overrules the
    file's own. `bearing` is a designation, fault orders or a geometry.
    """
    for name, value in (("rate", rate), ("rpm", rpm)):
        if value is not None and not 0 < value < inf:
            raise BearingflowError(f"{path}: {name} must be a positive number, not {value:g}.")
    orders = fault_orders(bearing) if bearing else None
    chosen = choose_channel(path, channels(path, encoding=encoding), channel)
    return Recording(
        samples=np.ascontiguousarray(chosen.samples),
        rate=rate_of(path, chosen, rate),
        rpm=rpm or chosen.rpm,
        orders=orders,
        path=str(path),
        channel=chosen.name,
        unit=chosen.unit,
        warnings=(f"Uneven sampling: {chosen.timing.doubt}",) if chosen.timing.uneven else (),
    )


def choose_channel(path: str | Path, found: list[Channel], wanted: str | int | None) -> Channel:
    """The channel of that name, else of that number. With no wish, the only or the usual one."""
    names = [channel.name for channel in found]
    listed = ", ".join(names[:LISTED]) + (", ..." if len(names) > LISTED else "")
    if wanted is None or wanted == "":
        usual = [channel for channel in found if channel.usual] or found
        if len(usual) > 1:
            raise BearingflowError(
                f"{path}: has {len(found)} channels: {listed}. "
                "Choose one in the channel column of recordings.csv, or with --channel."
            )
        return usual[0]
    # In order: as written, in any case, without its struct or its unit.
    for spelt in (
        str,
        fold,
        lambda name: fold(name).split("(")[0].split("[")[0].split(".")[-1].strip(),
    ):
        matches = [c for c in found if spelt(c.name) in (str(wanted), fold(wanted))]
        if len(matches) == 1:
            return matches[0]
    if fold(wanted).isdecimal() and 1 <= int(wanted) <= len(found):
        return found[int(wanted) - 1]
    raise BearingflowError(
        f"{path}: has no channel {str(wanted)!r}. Its channels, numbered from 1, are: {listed}."
    )


def rate_of(path: str | Path, channel: Channel, given: float | None) -> float:
    """The rate that the user gave, if the file does not contradict it, or else the file's."""
    timing = channel.timing
    if given and not timing.allows(given):
        raise BearingflowError(
            f"{path}: the given rate of {given:g} Hz contradicts {timing.source}, "
            f"which gives {timing.rate:g} Hz."
        )
    if rate := given or timing.rate:
        return float(rate)
    purpose = "To read it regardless, give" if timing.uneven else "Give"
    raise BearingflowError(
        f"{path}: {timing.doubt} {purpose} the rate in Hz in the rate column of recordings.csv, "
        "or with --rate."
    )
