"""ASAM MDF files, versions 2 to 4."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from bearingflow.errors import BearingflowError
from bearingflow.readers.channel import SPECTRUM, Channel, Timing, check_size
from bearingflow.readers.clock import timing_of
from bearingflow.readers.columns import signals

# What a group's master channel may count, other than time.
_MASTERS = {
    2: Timing(doubt="is sampled by angle, not by time.", uneven=True),
    3: Timing(doubt="is sampled by distance, not by time.", uneven=True),
    4: Timing(),
    5: SPECTRUM,
}


def read_mdf(file: Path, encoding: str) -> list[Channel]:
    from asammdf import MDF

    logging.getLogger("asammdf").setLevel(logging.CRITICAL)
    with MDF(file, process_bus_logging=False) as mdf:
        cycles = [group.channel_group.cycles_nr for group in mdf.groups]
        widths = [len(group.channels) for group in mdf.groups]
        check_size(channels=sum(widths), samples=int(np.dot(cycles, widths)))
        tables = []
        for index, count in enumerate(cycles):
            master = mdf.masters_db.get(index)
            found = [
                mdf.get(group=index, index=at, ignore_invalidation_bits=True)
                for at in range(widths[index])
                if at != master and count
            ]
            if any(len(signal) < count for signal in found):
                raise BearingflowError("is cut off: it holds fewer samples than it states.")
            found = [s for s in found if s.samples.ndim == 1 and s.samples.dtype.kind in "iuf"]
            timing = _timing(found[0]) if found and master is not None else Timing()
            channel = Channel("", np.empty(0), timing, time=mdf.header.start_time)
            tables += [replace(channel, name=s.name, samples=_valid(s), unit=s.unit) for s in found]
    return signals(tables)


def _timing(signal: Any) -> Timing:
    _, counted = signal.master_metadata or ("time", 1)
    return _MASTERS.get(counted) or timing_of(signal.timestamps, "s")


def _valid(signal: Any) -> Any:
    """The samples, with NaN for those that the recorder marked as invalid."""
    if signal.invalidation_bits is None or not np.any(signal.invalidation_bits):
        return np.array(signal.samples)
    return np.where(signal.invalidation_bits, np.nan, signal.samples)
