"""What a row of `recordings.csv` or `machines.csv` says of the machine and its sensor."""

import re
from functools import lru_cache
from math import inf

from bearingflow.bearings import FaultOrders, fault_orders
from bearingflow.data.numerals import lone_number
from bearingflow.errors import BearingflowError

Row = dict[str, str]


def settle(row: Row) -> list[str]:
    """Rewrite the row's numbers in Python's spelling, and return what is wrong with it."""
    faults = []
    for name in ("rate", "rpm", *FaultOrders._fields):
        if row.get(name):
            try:
                row[name] = _positive(row[name], thousands=name in ("rate", "rpm"))
            except BearingflowError as error:
                faults.append(f"{name} {error}")
    for name in row.keys() & {"bearing", "channel"}:
        row[name] = whole_number(row[name])
    lacking = [name for name in FaultOrders._fields if not row.get(name)]
    if 0 < len(lacking) < len(FaultOrders._fields):
        faults.append(f"gives some fault orders but not {', '.join(lacking)}.")
    elif lacking and row.get("bearing"):
        try:
            fault_orders(row["bearing"])
        except BearingflowError as error:
            faults.append(f"{error} For any other bearing, fill in bpfo, bpfi, bsf and ftf.")
    return faults


def whole_number(text: str) -> str:
    """pandas writes 6205 as 6205.0 in a column that has gaps."""
    return re.sub(r"^(\d+)[.,]0+$", r"\1", text)


@lru_cache(maxsize=1024)
def _positive(text: str, *, thousands: bool) -> str:
    value = lone_number(text, thousands=thousands)
    if value is None or not 0 < value < inf:
        raise BearingflowError(f"{text!r} is not a positive number.")
    return repr(value).removesuffix(".0")
