"""CSV, TSV, TXT and LabVIEW's LVM: numbers in columns or rows, under any header, in any dialect."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import TextIO

from bearingflow.errors import BearingflowError
from bearingflow.readers.channel import Channel, cut_off
from bearingflow.readers.tabular.blocks import blocks_in
from bearingflow.readers.tabular.dialect import dialect_of, split
from bearingflow.readers.tabular.grid import HEAD, grid_of
from bearingflow.readers.tabular.table import channels_in, columns_of
from bearingflow.text import encoding_of, opened

MAX_LINE = 100_000_000
# Below this many bytes, loading pyarrow takes longer than it saves.
_SHORT_FILE = 100_000


def read_delimited(file: Path, encoding: str) -> list[Channel]:
    with opened(file, encoding) as stream:
        lines = _lines(stream)
        head = list(islice(lines, HEAD))
        separator, decimal = dialect_of(head)
        tables = None
        if len(head) == HEAD and file.stat().st_size > _SHORT_FILE:
            from bearingflow.readers.tabular.bulk import tables_in

            with suppress(ValueError):
                tables = tables_in(file, encoding_of(file, encoding), separator, decimal)
        if tables is None:
            grid = grid_of(split(chain(head, lines), separator), decimal, separator)
            tables = [columns_of(grid, block) for block in blocks_in(grid)]
    if not tables:
        raise BearingflowError("holds no columns of numbers.")
    channels = channels_in(tables)
    if head[0].startswith("LabVIEW Measurement") and channels:
        # One block's length; a longer file holds several blocks.
        stated = re.search(r"^Samples\W(\d+)", "".join(head), re.MULTILINE)
        if stated and len(channels[0].samples) < int(stated[1]):
            raise cut_off(len(channels[0].samples), int(stated[1]), "samples")
    return channels


def _lines(stream: TextIO) -> Iterator[str]:
    while line := stream.readline(MAX_LINE):
        if len(line) == MAX_LINE:
            raise BearingflowError(f"has a line of over {MAX_LINE:,} characters, the limit.")
        yield line
