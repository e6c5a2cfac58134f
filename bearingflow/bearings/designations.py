"""Bearings as a nameplate spells them, and the table of those whose geometry has a source."""

import csv
import re
import unicodedata
from collections.abc import Mapping
from functools import cache
from importlib.resources import files

from bearingflow.bearings.orders import GEOMETRY, FaultOrders, from_figures

# `SKF 6205-2RS` is ("SKF", "6205", "2", "RS"): case, spaces and hyphens do not count.
Key = tuple[str, ...]
Table = Mapping[Key, FaultOrders]

_MAKERS = {"SKF", "FAG", "INA", "NSK", "NTN", "SNR", "KOYO", "NACHI", "TIMKEN", "FAFNIR", "LDK"}
_ENDS = {"DE", "NDE", "ODE", "AS", "BS"}  # the drive end and the other, in English and German
_BETWEEN = re.compile(
    r"""\s*[;+&]\s* | \s+(?:/|and)\s+ | ,(?!\d\b)\s*(?=\D{0,12}\d{3})
    # A bare slash or space also sets off suffixes, such as /C3 and /VL0241.
    | /\s*(?!V[A-Z]\d)(?=[A-Z]{0,4}[\s:]*\d{3})
    | (?<=\w)\s+(?=(?:NDE|ODE|DE)\b[\s:]*[A-Z]{0,4}\s*\d{3})""",
    re.IGNORECASE | re.VERBOSE,
)


def separate(text: str) -> list[str]:
    """`6309-2Z/C3 / 6207-2Z` as the two designations that it holds."""
    return [name for part in _BETWEEN.split(text) if (name := part.strip())]


def key_of(designation: str) -> Key:
    text = unicodedata.normalize("NFKC", designation).upper()
    # 62052RS is a 6205 with two seals.
    return tuple(re.findall(r"\d+|[^\W\d_]+", re.sub(r"(?<=\d{4})(?=2[RZ])", " ", text)))


def look_up(designation: str, table: Table) -> FaultOrders | None:
    """The longest entry that the designation begins with, after a maker's name if it has one.

    What follows is taken for seals and clearance, which leave the geometry as it is. ETN marks
    another inner design.
    """
    key = key_of(designation)
    while key:
        for size in range(len(key), 0, -1):
            if key[:size] in table and "ETN" not in key[size:]:
                return table[key[:size]]
        # Letters before a number name its type, as in NU 216, but a 6205 has no such letters.
        before_deep_groove = re.match(r"[A-Z]{3,} 6\d{3}\b", " ".join(key))
        key = key[1:] if key[0] in _MAKERS | _ENDS or before_deep_groove else ()
    return None


def entries(row: Mapping[str, str]) -> Table:
    """A table's row: one or more designations, with the four orders or else with a geometry."""
    names = FaultOrders._fields if any(map(row.get, FaultOrders._fields)) else GEOMETRY
    orders = from_figures({name: row[name].replace(",", ".") for name in names if row.get(name)})
    return {key_of(name): orders for name in separate(row["designation"])}


@cache
def built_in() -> Table:
    """Standards fix only a bearing's outer sizes, so another maker's inside may differ."""
    lines = files("bearingflow.bearings").joinpath("table.csv").read_text("utf-8").splitlines()
    return {key: orders for row in csv.DictReader(lines) for key, orders in entries(row).items()}
