"""Universal files: data sets 58 and 58b."""

import re
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from bearingflow.data.selection import fold
from bearingflow.errors import BearingflowError
from bearingflow.readers.channel import SPECTRUM, Channel, check_size, cut_off
from bearingflow.readers.clock import timing_of
from bearingflow.readers.facts import first_moment, is_frequency
from bearingflow.readers.roles import is_time
from bearingflow.readers.units import from_step, is_unit


def read_uff(file: Path, encoding: str) -> list[Channel]:
    from pyuff import UFF

    content = file.read_bytes().rstrip(b" \r\n\0\x1a")
    # pyuff passes over a last data set unless its closing line is whole.
    if not content.endswith(b"    -1"):
        raise BearingflowError("is cut off, or is no universal file: its closing -1 is missing.")
    with TemporaryDirectory() as folder:
        (whole := Path(folder, "whole.uff")).write_bytes(content + b"\n")
        uff = UFF(str(whole))
        places = np.flatnonzero(uff.get_set_types() == 58)
        check_size(channels=len(places))
        functions = [uff.read_sets(int(place)) for place in places]
    # Function type 1 is a time response and 0 is unspecified; abscissa type 18 is frequency.
    waveforms = [
        function
        for function in functions
        if function["func_type"] in (0, 1)
        and function["abscissa_spec_data_type"] != 18
        and not is_frequency(function["abscissa_axis_units_lab"])
        and np.isrealobj(function["data"])
    ]
    if functions and not waveforms:
        raise BearingflowError(SPECTRUM.doubt)
    return [_waveform(function, number) for number, function in enumerate(waveforms, 1)]


def _waveform(function: dict[str, Any], number: int) -> Channel:
    samples, count = function["data"], function["num_pts"]
    if len(samples) < count:
        raise cut_off(len(samples), count, "samples")
    name, unit, x_unit = (
        "" if fold(function[key]) == "none" else function[key].strip()
        for key in ("id1", "ordinate_axis_units_lab", "abscissa_axis_units_lab")
    )
    # The standard's date is DD-MMM-YY.
    start = first_moment([re.sub(r"(?<=[a-zA-Z]-)(?=[0-6]\d )", "20", function["id3"])])
    channel = Channel(name or str(number), samples[:count], unit=unit, time=start)
    if not function["abscissa_spacing"]:
        return replace(channel, timing=timing_of(function["x"][:count], x_unit or "s"))
    if not (step := function["abscissa_inc"]) > 0:
        return channel
    # Some programs write the axis's name, such as `Time`, in the place of its unit.
    x_unit = "s" if not x_unit or (is_time(x_unit) and not is_unit(x_unit)) else x_unit
    return replace(channel, timing=from_step(step, x_unit, "its header"))
