"""What a user says of a machine and its sensor: in a table's row, in options or in keywords."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import lru_cache, partial
from math import inf
from typing import Any

from bearingflow.bearings import BearingSpec, FaultOrders, identify
from bearingflow.data.tables.numerals import lone_number
from bearingflow.errors import BearingflowError

Row = dict[str, str]
Speed = float | str | tuple[float, float]

# The dash of 1e-3 parts no range.
_RANGE = re.compile(r"(?<=\d)\s*(?:[-~\u2010-\u2015\u2212]|\.{2,3}|\u2026|to)\s*(?=\d)", re.I)
_RPM = re.compile(r"\s*(rpm|1/min|r/min)\s*$", re.I)


def settle(row: Row) -> list[str]:
    """Rewrite the row's numbers in Python's spelling, and return what is wrong with it."""
    faults = []
    for name, respell in _NUMERIC.items():
        if row.get(name):
            try:
                row[name] = respell(row[name])
            except BearingflowError as error:
                faults.append(f"{name} {error}")
    for name in row.keys() & {"bearing", "channel", "tacho"}:
        row[name] = whole_number(row[name])
    lacking = [name for name in FaultOrders._fields if not row.get(name)]
    if 0 < len(lacking) < len(FaultOrders._fields):
        faults.append(f"gives some fault orders but not {', '.join(lacking)}.")
    elif not faults:
        try:
            identify(bearing_in(row) or "")
        except BearingflowError as error:
            faults.append(str(error))
    return faults


def bearing_in(row: Mapping[str, Any]) -> BearingSpec | None:
    """The columns of fault orders overrule `bearing`."""
    orders = {name: row[name] for name in FaultOrders._fields if row.get(name)}
    return orders or row.get("bearing")


def speeds(given: Speed) -> tuple[float, ...]:
    """One speed in rpm, or the low and the high end of a range such as `300-1800`."""
    ends = _ends(given) if isinstance(given, str) else given
    if not isinstance(ends, tuple | list):
        return (positive(ends, "rpm"),)
    if len(ends) not in (1, 2):
        raise BearingflowError("rpm must be one number, or a range such as 300-1800.")
    return tuple(sorted(positive(end, "rpm") for end in ends))


def positive(given: float | str, name: str) -> float:
    """A number, or text that spells one as Python or as a table would."""
    with suppress(TypeError, ValueError, OverflowError):
        if 0 < float(given) < inf:
            return float(given)
    if not isinstance(given, str):
        raise BearingflowError(f"{name} must be a positive number, not {str(given)[:40]}.")
    try:
        return float(_scale(given) if name == "scale" else _number(given, thousands=True))
    except BearingflowError as error:
        raise BearingflowError(f"{name} {error}") from None


def whole_number(text: str) -> str:
    """pandas writes 6205 as 6205.0 in a column that has gaps."""
    return re.sub(r"^(\d+)[.,]0+$", r"\1", text)


@lru_cache(maxsize=1024)
def _number(text: str, *, thousands: bool) -> str:
    value = lone_number(text, thousands=thousands)
    if value is None or not 0 < value < inf:
        raise BearingflowError(f"{text[:40]!r} is not a positive number.")
    return repr(value).removesuffix(".0")


def _ends(speed: str) -> list[str]:
    return _RANGE.split(_RPM.sub("", speed), maxsplit=1)


def _speed(text: str) -> str:
    return "-".join(_number(end, thousands=True) for end in _ends(text))


def _scale(text: str) -> str:
    """9.807 is a likely factor, while 1,000 could be 1 or 1000."""
    return _number(text, thousands="," in text)


_NUMERIC: dict[str, Callable[[str], str]] = {
    "rate": partial(_number, thousands=True),
    "rpm": _speed,
    "scale": _scale,
    **dict.fromkeys(FaultOrders._fields, partial(_number, thousands=False)),
}
