"""The facts that stand around a block of numbers: `Sample rate: 25.6 kHz`, `fs=12000` and so on."""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import pairwise

from bearingflow.readers.facts import Fact, first_moment, kind_of
from bearingflow.readers.units import UNITS, spelling

Cells = Sequence[str]

_FULL_WIDTH = str.maketrans("\uff1a\uff0c\uff08\uff09\uff1d", ":,()=")
_WORDED = ("unit", "axis", "axis unit")
_STATEMENT = re.compile(
    r"(?P<name>[^\W\d][^\t:=,;|\d(\[]{0,40}?(?:[(\[][^)\]]{0,20}[)\]])?)[\s:=;,|]+"
    r"(?P<value>\d+(?:[.,]\d+|[' ]\d{3}\b)*(?:[eE][+-]?\d+)?)"
    # What follows is the value's unit, or else the name of the next value.
    r"(?=[\s,;|]*(?P<after>(?:1/)?[^\t,;|:=\d]*(?:-1)?)(?P<next>[:=]|[\s,;|]*\d)?)"
)
_START = re.compile(
    r"\W*(?:(?:start|recording|trigger|date|time|stamp|and|recorded|datum|zeit)[ _/]?)+\W+(\w.*)",
    re.IGNORECASE,
)
_WORDED_STATEMENT = re.compile(r"([^\t:=,;|]+)[:=]\s*([^\s,;|]+)")


def facts_in(rows: Sequence[Cells], separator: str, column: int = 0) -> list[Fact]:
    """What these rows, which follow each other, say of one column or of all."""
    found = [fact for cells in rows for fact in statements(cells, separator, column)]
    for names, values in pairwise(rows):
        if not statements(names, separator):
            found += _under(names, values)
    return found


def statements(cells: Cells, separator: str, column: int = 0) -> list[Fact]:
    """What one row says: a value for each column beside a name, or anything in running text."""
    if fact := _beside(cells, column):
        return [fact]
    line = separator.join(cells)[:2000].translate(_FULL_WIDTH)
    worded = (fact for fact in _WORDED_STATEMENT.findall(line) if kind_of(fact[0]) in _WORDED)
    return [*worded, *_quantities(line)]


def start_in(rows: Sequence[Cells], separator: str) -> datetime | None:
    """When the recording began. Its date and its time may have a cell or a row each."""
    stated = []
    for cells in rows:
        if found := _START.match(separator.join(cells)):
            values = found[1].split(separator, 0 if separator == " " else 2)
            stated.append([value.strip() for value in values[:2]])
    in_two_rows = (f"{date[0]} {time[0]}" for date, time in pairwise(stated))
    return first_moment([*(v[0] for v in stated), *map(" ".join, stated), *in_two_rows])


def _beside(cells: Cells, column: int) -> Fact | None:
    """A name in the first or the last cell, with values in the others and perhaps their unit."""
    filled = [at for at, cell in enumerate(cells) if cell]
    for name in filled[:1] + filled[-1:]:
        kind, others = kind_of(cells[name]), [at for at in filled if at != name]
        if kind in _WORDED and others and name == filled[0]:
            return cells[name], cells[column if column in others else others[0]]
        values = [at for at in others if cells[at][0].isdigit()]
        unit = [cells[at] for at in others if at not in values]
        # In `fs,12000,rpm,1480` the word is the next name.
        has_unit = len(unit) == 1 and (len(values) == 1 or not cells[others[-1]][0].isdigit())
        if kind and values and (has_unit or not unit):
            value = cells[column if column in values else values[0]]
            return cells[name], " ".join([value, *unit])
    return None


def _under(names: Cells, values: Cells) -> Iterator[Fact]:
    """Names in one row and their values in the next, as in `Start,Increment`."""
    for name, value in zip(names, values, strict=False):
        if value[:1].isdigit() and kind_of(name) not in ("", *_WORDED):
            yield name, value


def _quantities(line: str) -> Iterator[Fact]:
    for found in _STATEMENT.finditer(line):
        name, after = found["name"].strip(), found["after"].strip()
        # The unit of the value before may have become this name's first word.
        first, _, rest = name.partition(" ")
        if spelling(first) in UNITS and kind_of(rest):
            name = rest
        if kind_of(name) not in ("", *_WORDED):
            yield name, f"{found['value']} {_unit(after, is_name=bool(found['next']))}"


def _unit(after: str, *, is_name: bool) -> str:
    """The unit in the words after a value. Unknown ones are kept, unless they name the next."""
    if is_name and kind_of(after):
        return ""
    words = after.split()
    phrases = (" ".join(words[:count]) for count in range(len(words), 0, -1))
    known = next((phrase for phrase in phrases if spelling(phrase) in UNITS), None)
    return known or ("" if is_name and after[:1].isalpha() else after.strip("\"'.)]}"))
