"""What the rows above a grid's numbers say: the columns' names and units, the rate, the speed."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bearingflow.data.selection import fold
from bearingflow.readers.channel import Channel
from bearingflow.readers.columns import is_time, signals
from bearingflow.readers.facts import UNITS, Fact, described, kind_of
from bearingflow.readers.tabular.grid import Cells, Columns, Grid

_SIGNAL_UNIT = re.compile(
    r"m?g|gs|m?v|volts?|ma|pa|n|newtons?|counts?|lsb|eu|(|[mcu\N{GREEK SMALL LETTER MU}])m"
    r"|([mc]?m|in|ft)/s(ec)?(\^?2|²|/s)?|ips|mils?|°?[cf]|-|[(\[].*[)\]]"
)
_VALUE = re.compile(r"[+-]?\d+([.,:/-]\d|\d\d$)")
# `12,000` in a comma-separated file comes as two cells.
_TORN = re.compile(r"(?<![\d.,])([1-9]\d?)\t(\d{3})(?![\d.,])")
# `Sample rate: 12 kHz`, `fs=12000`, or a name, a value and a unit in three cells.
_STATEMENT = re.compile(
    r"(?P<name>[^\W\d][^\t:=,;\d]{0,40}?)[\s:=;,]+"
    r"(?P<value>\d+(?:[.,' ]\d+)*(?:[eE][+-]?\d+)?(?:\s*(?:[kM]?Hz|k?S/s|[muµ]?s|rpm)\b)?)",
    re.IGNORECASE,
)


def channels_in(grid: Grid, columns: Columns, facts: Sequence[Fact] = ()) -> list[Channel]:
    """The signals among a grid's columns. `facts` come from elsewhere in the file."""
    rows = [[cell.strip().lstrip("#% ") for cell in cells] for cells in grid.header]
    rows = [cells + [""] * (grid.width - len(cells)) for cells in rows if any(cells)]
    names, units = _headings(rows, grid)
    stated = [cells for cells in rows if cells is not names and cells is not units]
    channels = []
    for at, samples in sorted(columns.items()):
        heading = names[at] if names else ""
        if at == grid.stamps:
            channels.append(Channel("time", samples, unit="s"))
            continue
        if np.isnan(samples[-1:]).any() and not is_time(heading):
            samples = samples[: len(samples) - int(np.argmin(np.isnan(samples[::-1])))]
        own = [fact for cells in stated for fact in statements(cells, at)]
        channel = described(heading, samples, [*own, *facts])
        unit = units[at].strip("()[]-") if units else ""
        channels.append(replace(channel, unit=unit or channel.unit))
    found = signals(channels, aligned=True)
    return [replace(c, name=c.name or str(number)) for number, c in enumerate(found, 1)]


def statements(cells: Cells, column: int = 0) -> list[Fact]:
    """What a header's row says of a column: its own cell beside a name, or what is said of all."""
    line = _TORN.sub(r"\1,\2", "\t".join(cells))
    cells = line.split("\t")
    filled = [at for at, cell in enumerate(cells) if cell]
    for name in filled[:1] + filled[-1:]:
        kind, others = kind_of(cells[name]), [at for at in filled if at != name]
        worded = kind in ("unit", "axis")
        if kind and others and (worded or all(cells[at][0].isdigit() for at in others)):
            return [(cells[name], cells[column if column in others else others[0]])]
    if unit := re.fullmatch(r"(units?)\s*[:=]\s*(\S+)\s*", line, re.IGNORECASE):
        return [(unit[1], unit[2])]
    found = ((match["name"], match["value"]) for match in _STATEMENT.finditer(line))
    return [(name, value) for name, value in found if kind_of(name)]


def _headings(rows: list[list[str]], grid: Grid) -> tuple[Cells | None, Cells | None]:
    """The rows of names and of units: the lowest that could be either."""
    columns = grid.numeric
    names: list[list[str]] = []
    units = None
    for cells in rows:
        own = [cells[at] for at in columns]
        if not any(own) or statements(cells) or any(map(_VALUE.match, own + cells[grid.width :])):
            continue
        # A row of units may carry one word, such as `Sequence`, above the index.
        words = [cell for cell in own if cell and not _is_unit(cell)]
        caption = words == own[:1] or (words == own[-1:] and len(own) > 2 and own[0] == own[1])
        timed = any(is_time(cell) and not _is_unit(cell) for cell in cells)
        if names and not timed and (not words or (caption and len(own) > 1)):
            units = cells
        elif own.count("") <= (not own[0]):
            names.append(cells)

    def likelihood(cells: Cells) -> tuple[bool, bool]:
        # Below the names, a row such as `Sensor, PCB, PCB` repeats itself.
        return any(map(is_time, cells)), len({cells[at] for at in columns}) == len(columns)

    best = max(reversed(names), key=likelihood, default=None)
    return best, units if units and best and rows.index(units) > rows.index(best) else None


def _is_unit(cell: str) -> bool:
    return fold(cell) in UNITS or bool(_SIGNAL_UNIT.fullmatch(fold(cell)))
