"""ASAM MDF files, versions 2 to 4."""

import gc
import logging
import sys
from pathlib import Path
from typing import Any

import numpy as np

from bearingflow.readers.channel import SPECTRUM, Channel, Timing, check_size, cut_off
from bearingflow.readers.clock import timing_of
from bearingflow.readers.columns import signals
from bearingflow.readers.facts import first_moment

# What a group's master channel may count, other than time.
_MASTERS = {
    2: Timing(doubt="is sampled by angle, not by time.", uneven=True),
    3: Timing(doubt="is sampled by distance, not by time.", uneven=True),
    4: Timing(),
    5: SPECTRUM,
}


def read_mdf(file: Path, encoding: str) -> list[Channel]:
    with _opened(file) as mdf:
        cycles = [group.channel_group.cycles_nr for group in mdf.groups]
        widths = [len(group.channels) for group in mdf.groups]
        check_size(channels=sum(widths), samples=int(np.dot(cycles, widths)))
        groups = [_columns(mdf, index) for index, count in enumerate(cycles) if count]
    return signals([column for columns in groups for column in columns])


def _opened(file: Path) -> Any:
    """On a damaged file asammdf leaves a half-built object, whose destructor prints a traceback."""
    from asammdf import MDF

    logging.getLogger("asammdf").setLevel(logging.CRITICAL)
    usual_hook, sys.unraisablehook = sys.unraisablehook, lambda _: None
    try:
        try:
            return MDF(file)
        except PermissionError:
            raise
        except Exception as error:
            cause = str(error)
        gc.collect()
        raise ValueError(cause)
    finally:
        sys.unraisablehook = usual_hook


def _columns(mdf: Any, index: int) -> list[Channel]:
    """A group's channels of plain numbers, with the timing of its master channel."""
    group, master = mdf.groups[index], mdf.masters_db.get(index)
    found = [
        mdf.get(group=index, index=at, ignore_invalidation_bits=True)
        for at in range(len(group.channels))
        if at != master
    ]
    found = [s for s in found if s.samples.ndim == 1 and s.samples.dtype.kind in "iuf"]
    if found and len(found[0]) < group.channel_group.cycles_nr:
        raise cut_off(len(found[0]), group.channel_group.cycles_nr, "samples")
    timing = _timing(found[0]) if found and master is not None else Timing()
    start = first_moment([mdf.header.start_time.isoformat()])
    return [Channel(s.name, _valid(s), timing, s.unit, time=start) for s in found]


def _timing(signal: Any) -> Timing:
    _, counted = signal.master_metadata or ("time", 1)
    return _MASTERS.get(counted) or timing_of(signal.timestamps, "s")


def _valid(signal: Any) -> Any:
    """The samples, with NaN for those that the recorder marked as invalid."""
    if signal.invalidation_bits is None or not np.any(signal.invalidation_bits):
        return np.array(signal.samples)
    return np.where(signal.invalidation_bits, np.nan, signal.samples)
