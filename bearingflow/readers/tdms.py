"""National Instruments' TDMS files."""

import logging
import re
import struct
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from math import isclose
from pathlib import Path
from typing import Any, BinaryIO

from bearingflow.errors import BearingflowError
from bearingflow.readers.channel import Channel, Timing, check_size
from bearingflow.readers.columns import signals
from bearingflow.readers.facts import agreed, described, scalars

_LEAD_IN = 28
_BIG_ENDIAN = 1 << 6
# A writer leaves this in the place of a segment's length until it closes the segment.
_OPEN = 2**64 - 1
_CUT_OFF = "is cut off: its last segment is incomplete."
# An object's path, or the property's name, its type (a double) and its value.
_PATH_OR_STEP = re.compile(
    rb"((?:/'(?:[^'\0]|'')*'){1,2})|wf_increment(?:\x0a\0\0\0|\0\0\0\x0a)(.{8})", re.DOTALL
)


def read_tdms(file: Path, encoding: str) -> list[Channel]:
    from nptdms import TdmsFile
    from nptdms.log import log_manager

    log_manager.set_level(logging.ERROR)
    # Given a path, npTDMS would trust an index file beside it, however stale.
    with file.open("rb") as stream, TdmsFile.open(stream) as tdms:
        statuses = (tdms.file_status.channel_statuses or {}).values()
        whole = all(status.read_length == status.expected_length for status in statuses)
        if tdms.file_status.incomplete_final_segment and not whole:
            raise BearingflowError(_CUT_OFF)
        steps = _steps(stream, file.stat().st_size)
        found = [(group, channel) for group in tdms.groups() for channel in group.channels()]
        found = [(group, c) for group, c in found if len(c) and c.dtype.kind in "iufM"]
        check_size(channels=len(found), samples=sum(len(channel) for _, channel in found))
        uses = Counter(channel.name for _, channel in found)
        columns = []
        for group, channel in found:
            name = channel.name if uses[channel.name] == 1 else f"{group.name}.{channel.name}"
            facts = scalars({**tdms.properties, **group.properties, **channel.properties})
            facts.append(("wf_start_time", str(channel.properties.get("wf_start_time"))))
            column = described(name, channel[:], facts)
            timing = agreed([column.timing, _change_in(steps[channel.path])])
            columns.append(replace(column, timing=timing))
    return signals(columns)


def _change_in(steps: list[float]) -> Timing:
    for step in steps:
        if not isclose(step, steps[0], rel_tol=1e-4):
            change = f"'wf_increment' goes from {steps[0]:g} to {step:g}"
            return Timing(doubt=f"changes its rate between segments: {change}.", uneven=True)
    return Timing()


def _steps(stream: BinaryIO, size: int) -> dict[str, list[float]]:
    """Each `wf_increment` of each object, of which npTDMS keeps the last alone."""
    steps: dict[str, list[Any]] = defaultdict(list)
    for order, metadata in _segments(stream, size):
        path = ""
        for named, packed in _PATH_OR_STEP.findall(metadata):
            path = named.decode(errors="replace") or path
            # LabVIEW writes 1 until it knows the step.
            if packed and (step := struct.unpack(f"{order}d", packed)[0]) != 1:
                steps[path].append(step)
    return steps


def _segments(stream: BinaryIO, size: int) -> Iterator[tuple[str, bytes]]:
    """The byte order and the metadata of each segment."""
    start = 0
    while start < size:
        stream.seek(start)
        if len(lead_in := stream.read(_LEAD_IN)) < _LEAD_IN:
            raise BearingflowError(_CUT_OFF)
        order = ">" if lead_in[4] & _BIG_ENDIAN else "<"
        length, metadata = struct.unpack(f"{order}QQ", lead_in[12:])
        start += _LEAD_IN
        if start + (metadata if length == _OPEN else length) > size:
            raise BearingflowError(_CUT_OFF)
        yield order, stream.read(metadata)
        start += length
