"""A long text file is read in bulk, and gives what it would cell by cell."""

import numpy as np
import pytest

from bearingflow import BearingflowError
from bearingflow.readers import channels
from bearingflow.readers.tabular import delimited, grid
from tests.readers.columns import RATE, A, found, rows

X = np.tile(A, 50)
TIMES = (np.arange(len(X)) / RATE).round(9)
TIMED = rows(TIMES, X)
LAYOUTS = {
    "a title and a footer": ["Pump 3", "time,a", *TIMED, "End"],
    "a second table": ["time,a", *TIMED, "", "time,b", *rows(TIMES, -X)],
    "a wider table": ["time,a", *TIMED, "", "time,b,c", *rows(TIMES, -X, X / 2)],
    "a spectrum between": ["time,a", *TIMED, "Hz,g", *rows(range(99), A[:99]), "time,b", *TIMED],
    "a spectrum beside": ["time,a,,Hz,g", *rows(TIMES, X, [], TIMES[:9000] * 1e4, X[:9000])],
    "a repeated header": ["time,a", *TIMED[:17000], "time,a", *TIMED[17000:]],
    "a shorter channel": ["time,a,b", *rows(TIMES, X, X[:12345])],
    "a comment": ["time,a", *TIMED[:9000], f"{TIMED[9000]},knock", *TIMED[9001:]],
    "empty rows": ["time,a", *(line for row in TIMED for line in (row, ""))],
    "two single columns": ["a", *rows(X), "", "b", *rows(-X)],
    "spaces": [line.replace(",", "  ") for line in ("time,a", *TIMED, "time,b", *TIMED)],
}


@pytest.fixture
def parsed(monkeypatch):
    """The cells that were looked at one by one."""
    cells, parse = [], grid.parse_cell

    def counted(cell, decimal):
        cells.append(cell)
        return parse(cell, decimal)

    monkeypatch.setattr(grid, "parse_cell", counted)
    return cells


@pytest.mark.parametrize("layout", LAYOUTS)
def test_most_cells_are_read_in_bulk_and_come_out_the_same(saved, monkeypatch, parsed, layout):
    file = saved(*LAYOUTS[layout], encoding="utf-16" if "second" in layout else "utf-8")
    in_bulk, count = found(file), len(parsed)
    monkeypatch.setattr(delimited, "_SHORT_FILE", file.stat().st_size)
    assert in_bulk == found(file)
    assert in_bulk[0][2] == X.tolist()
    assert count < (len(parsed) - count) / 3


def test_a_wide_file_is_read_in_bulk_too(saved, parsed):
    assert len(channels(saved(*rows(*[X[:5000]] * 50)))) == 50
    assert len(parsed) < 50 * 1500


@pytest.mark.parametrize("at", [1000, 1010, 14999, 15500, 29990])
@pytest.mark.parametrize("ending", ["", "\r"])
def test_damage_is_named_by_its_line(saved, parsed, at, ending):
    lines = ["time,a", *TIMED[:5000], "", *TIMED[5000:]]
    lines[at] = "0.2,x"
    with pytest.raises(BearingflowError, match=f"line {at + 1}: 'x' is not a number"):
        channels(saved(*(line + ending for line in lines)))
    assert len(parsed) < len(X) / 2


@pytest.mark.parametrize("at", [500, 28000])
def test_a_stray_word_cuts_nothing_off_a_long_column(saved, at):
    with pytest.raises(BearingflowError, match=f"line {at + 3}: 'oops' is not a number"):
        channels(saved("a", *rows(X[:at]), "", "oops", *rows(X[at:])))
