"""A long text file is read in bulk, and gives what it would cell by cell."""

import numpy as np
import pytest

from bearingflow import BearingflowError
from bearingflow.readers import channels
from bearingflow.readers.tabular import delimited
from tests.readers.columns import RATE, A, found, rows


@pytest.mark.parametrize("separator", [",", " ", "\t"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_long_file_s_middle_is_not_read_cell_by_cell(saved, monkeypatch, separator, encoding):
    sizes, grid_of = [], delimited.grid_of

    def counted(cells, *dialect):
        sizes.append(len(cells := list(cells)))
        return grid_of(cells, *dialect)

    monkeypatch.setattr(delimited, "grid_of", counted)
    signal = np.tile(A, 20)
    lines = rows(["time", *np.arange(12000) / RATE], ["a", *signal], separator=separator)
    assert found(saved("Pump 3", *lines, "End", encoding=encoding)) == [("a", RATE, list(signal))]
    assert sum(sizes) < 3000
    with pytest.raises(BearingflowError, match="line 6001: 'x' is not a number"):
        channels(saved(*lines[:6000], f"0.2{separator}x", *lines[6001:], encoding=encoding))
