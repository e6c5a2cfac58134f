"""MATLAB files of every version, and the habits of the public data sets that come in them."""

import re
import warnings
from contextlib import suppress
from dataclasses import replace
from math import inf, prod
from pathlib import Path
from typing import Any

import numpy as np

from bearingflow.datasets.catalogue import catalogue
from bearingflow.errors import BearingflowError
from bearingflow.readers.channel import Channel, Timing, check_size
from bearingflow.readers.hdf5 import contents
from bearingflow.readers.variables import Place, channels_among, leaves

_CWRU = re.compile(r"X(\d+)_(DE|FE|BA)_time")


def read_matlab(file: Path, encoding: str) -> list[Channel]:
    variables, objects = _load(file)
    channels = channels_among(map(_as_testlab, leaves(variables)))
    if objects and not channels:
        raise BearingflowError(
            f"holds a MATLAB {objects[0]}, which only MATLAB can open. Save its samples and rate "
            "as plain variables, or export it with writetimetable or writetable as CSV."
        )
    mfpt = variables.get("bearing")
    if isinstance(mfpt, dict) and {"gs", "sr", "rate"} <= mfpt.keys():
        return [replace(channel, rpm=60 * float(mfpt["rate"]) or None) for channel in channels]
    return _as_cwru(file, channels, variables)


def _load(file: Path) -> tuple[dict[str, Any], list[str]]:
    """The plain variables, and the classes of those that are objects, such as `timetable`."""
    from pymatreader import read_mat, whosmat

    with file.open("rb") as stream:
        is_hdf5 = stream.read(10) == b"MATLAB 7.3"
    classes = _classes_in_hdf5(file) if is_hdf5 else {}
    # scipy cannot list a file that holds an object.
    with suppress(TypeError):
        check_size(samples=sum(prod(shape) for _, shape, _ in whosmat(file)))
    # It warns of each object that it skips.
    with warnings.catch_warnings(action="ignore"):
        variables = read_mat(file, ignore_fields=["#subsystem#"])
    for name, value in variables.items():
        # scipy's record of an object, whose fields were renamed in 1.18.
        fields = value.keys() if isinstance(value, dict) else ()
        if "_ObjectMetadata" in fields or {"s0", "s1", "s2", "arr"} == set(fields):
            classes[name] = str(np.ravel(value.get("s2", value.get("_Class"))).astype(str)[0])
    plain = {name: value for name, value in variables.items() if name not in classes}
    return (_sorted(plain) if is_hdf5 else plain), list(classes.values())


def _classes_in_hdf5(file: Path) -> dict[str, str]:
    """The class of each object in a v7.3 file, once its size is checked, structs included."""
    import h5py

    with h5py.File(file, "r") as root:
        contents(root)
        objects = {n: item for n, item in root.items() if "MATLAB_object_decode" in item.attrs}
        return {name: item.attrs["MATLAB_class"].decode() for name, item in objects.items()}


def _sorted(value: Any) -> Any:
    """pymatreader gives v7.3's variables in a new order each time, and channels go by number."""
    if isinstance(value, dict):
        return {name: _sorted(value[name]) for name in sorted(value)}
    return list(map(_sorted, value)) if isinstance(value, list) else value


def _as_testlab(leaf: tuple[Place, Any]) -> tuple[Place, Any]:
    """Testlab keeps each axis's unit in `x_values.quantity.label` and the like."""
    place, value = leaf
    if place[-3:] == ("x_values", "quantity", "label"):
        return (*place[:-3], "x unit"), value
    if place[-3:] == ("y_values", "quantity", "label"):
        return (*place[:-2], "unit"), value
    return leaf


def _as_cwru(file: Path, channels: list[Channel], variables: dict[str, Any]) -> list[Channel]:
    """Mark the sensor on the faulty bearing, of the test whose number the file's name carries.

    Some of CWRU's files also hold another test, and some hold theirs under another number.
    """
    tests = {int(found[1]): found[1] for c in channels if (found := _CWRU.fullmatch(c.name))}
    named = [int(digits) for digits in re.findall(r"^\d+", file.stem) if int(digits) in tests]
    if not named and len(tests) != 1:
        return channels
    test = (named or list(tests))[0]
    official = catalogue().get(file.name.lower())
    row = official or catalogue().get(f"{test}.mat", {})
    end = "FE" if row.get("machine") == "cwru-fan" else "DE"
    rpm = variables.get(f"X{tests[test]}RPM")
    timing = Timing()
    if official:
        timing = Timing(float(official["rate"]), "the CWRU catalogue")
        if file.stat().st_size != int(official["bytes"]):
            # An altered copy may have been resampled, so a rate from the user overrules.
            timing = replace(timing, slack=inf)
    return [
        replace(
            channel,
            timing=channel.timing if channel.timing.rate else timing,
            rpm=float(rpm) if rpm else channel.rpm,
            usual=channel.name.endswith(f"_{end}_time"),
        )
        if channel.name.startswith(f"X{tests[test]}_")
        else channel
        for channel in channels
    ]
