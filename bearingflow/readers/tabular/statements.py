"""The facts that stand around a block of numbers: `Sample rate: 25.6 kHz`, `fs=12000` and so on."""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import pairwise

from bearingflow.readers.facts import Fact, first_moment, kind_of
from bearingflow.readers.units import UNITS, spelling

Cells = Sequence[str]

_FULL_WIDTH = str.maketrans("\uff1a\uff0c\uff08\uff09\uff1d", ":,()=")
# The kinds of fact whose value is a word.
_WORDED = ("unit", "axis", "axis unit")
_NAME_AND_WORD = re.compile(r"([^\t:=,;|]+)[:=]\s*([^\s,;|]+)")
_NAME_AND_NUMBER = re.compile(
    r"(?P<name>[^\W\d][^\t:=,;|\d(\[]{0,40}?(?:[(\[][^)\]]{0,20}[)\]])?)[\s:=;,|]+"
    r"(?P<value>\d+(?:[.,]\d+|[' ]\d{3}\b)*(?:[eE][+-]?\d+)?)"
    # What follows is the value's unit, or else the name of the next value.
    r"(?=[\s,;|]*(?P<after>(?:1/)?[^\t,;|:=\d]*(?:-1)?)(?P<next>[:=]|[\s,;|]*\d)?)"
)
_START = re.compile(
    r"\W*(?:(?:start|recording|trigger|date|time|stamp|and|recorded|datum|zeit)[ _/]?)+\W+(\w.*)",
    re.IGNORECASE,
)


def facts_in(rows: Sequence[Cells], separator: str, column: int = 0) -> list[Fact]:
    """What these rows, which follow each other, say of one column or of all."""
    facts: list[Fact] = []
    for cells, below in pairwise([*rows, []]):
        # A row that states nothing may hold the names of the values below it.
        pairs = zip(cells, below, strict=False)
        stacked = [(name, v) for name, v in pairs if v[:1].isdigit() and _names_number(name)]
        facts += statements(cells, separator, column) or stacked
    return facts


def statements(cells: Cells, separator: str, column: int = 0) -> list[Fact]:
    """What one row says, in cells or in running text."""
    return _in_cells(cells, column) or list(_in_text(separator.join(cells)[:2000]))


def start_in(rows: Sequence[Cells], separator: str) -> datetime | None:
    """When the recording began. Its date and its time may have a cell or a row each."""
    stated = [found[1] for cells in rows if (found := _START.match(separator.join(cells)))]
    if separator != " ":
        stated = [cell.strip() for text in stated for cell in dict.fromkeys(text.split(separator))]
    return first_moment([*stated, *map(" ".join, pairwise(stated))])


def _names_number(name: str) -> bool:
    return kind_of(name) not in ("", *_WORDED)


def _in_cells(cells: Cells, column: int) -> list[Fact]:
    """A name, then one value or a value for each column, and perhaps their unit."""
    filled = {at: cell for at, cell in enumerate(cells) if cell}
    if len(filled) < 2 or not kind_of(name := filled.pop(min(filled))):
        return []
    values = {at: c for at, c in filled.items() if c[0].isdigit() or kind_of(name) in _WORDED}
    words = [cell for at, cell in filled.items() if at not in values]
    # In `fs,12000,rpm,1480` the word is no unit, but the next name.
    if not values or len(words) > 1 or (words and len(values) > 1 and max(filled) in values):
        return []
    return [(name, " ".join([values.get(column, values[min(values)]), *words]))]


def _in_text(line: str) -> Iterator[Fact]:
    line = line.translate(_FULL_WIDTH)
    yield from (fact for fact in _NAME_AND_WORD.findall(line) if kind_of(fact[0]) in _WORDED)
    for found in _NAME_AND_NUMBER.finditer(line):
        name = found["name"].strip()
        # The unit of the value before may have become this name's first word.
        first, _, rest = name.partition(" ")
        if spelling(first) in UNITS and kind_of(rest):
            name = rest
        if _names_number(name):
            unit = _unit(found["after"].strip(), before_value=bool(found["next"]))
            yield name, f"{found['value']} {unit}"


def _unit(text: str, *, before_value: bool) -> str:
    """The unit in the text after a value. Unknown words are kept, unless they name the next."""
    if before_value and kind_of(text):
        return ""
    words = text.split()
    for count in range(len(words), 0, -1):
        if spelling(phrase := " ".join(words[:count])) in UNITS:
            return phrase
    return "" if before_value and text[:1].isalpha() else text.strip("\"'.)]}")
