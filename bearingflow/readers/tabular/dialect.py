"""How a text file separates its cells, and which decimal mark its numbers have."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

from bearingflow.data.tables.numerals import number
from bearingflow.errors import BearingflowError

SPACES = " "
_SAMPLE = 50
_COMMA_NUMBER = re.compile(r"\s*([+-]?\d+)(?:,(\d+(?:[eE][+-]?\d+)?))?\s*")
# Between spaces, a unit in brackets stays with its name.
_WORD = re.compile(r"[^ \t#%]+(?: [(\[][^)\]]*[)\]])?")


def dialect_of(lines: list[str]) -> tuple[str, str]:
    """The separator and the decimal mark of the lines that hold mostly digits."""
    filled = [line[:2000] for line in lines if re.search(r"\w", line)]
    numeric = list(filter(_is_numeric, filled)) or filled
    # A header has such lines too. So only the second half counts, and any long rows of samples.
    numeric = [line for at, line in enumerate(numeric) if at >= len(numeric) // 2 or line[500:]]
    sample = numeric[:: len(numeric) // _SAMPLE + 1]
    separator = _separator(lines, sample)
    decimal = decimal_mark(split(sample, separator))
    if any(len(cells) > 1 for cells in split(sample, separator)):
        return separator, decimal
    # A single column shows its separator only where notes or another table stand by it.
    counts = {mark: _after_numbers(filled, mark) for mark in ";|\t," if mark != decimal}
    if any(counts.values()):
        separator = max(counts, key=lambda mark: counts[mark])
        if not re.search("[.,]", "".join(sample)):
            decimal = decimal_mark(split(filled, separator))
    return separator, decimal


def split(lines: Iterable[str], separator: str) -> Iterator[Sequence[str]]:
    """One row for each line, whatever quote a title leaves open."""
    for line in lines:
        line = line.lstrip("\ufeff").rstrip("\r\n")
        if not line.strip():
            yield []
        elif separator == SPACES:
            yield _WORD.findall(line.replace('"', ""))
        elif '"' in line:
            yield next(csv.reader([line], delimiter=separator, skipinitialspace=True))
        else:
            yield line.split(separator)


def decimal_mark(rows: Iterable[Sequence[str]]) -> str:
    """The mark under which the most cells are numbers. In `1,234` alone, the comma is decimal."""
    cells = [cell for row in rows for cell in row[:_SAMPLE]]

    def fit(mark: str) -> tuple[int, int]:
        numbers = [cell for cell in cells if number(cell, mark) is not None]
        return len(numbers), sum(mark in cell for cell in numbers)

    return max(".,", key=fit)


def _after_numbers(lines: list[str], separator: str) -> int:
    """How many lines begin with a number and this separator."""
    firsts = (line.partition(separator)[0] for line in lines if separator in line)
    return sum(any(number(first, mark) is not None for mark in ".,") for first in firsts)


def _most(test: Callable[[str], object], lines: list[str]) -> bool:
    return len(list(filter(test, lines))) > len(lines) / 2


def _is_numeric(line: str) -> bool:
    return len(re.findall(r"\d", line)) >= len(re.findall(r"[^\W\d]", line)) / 2


def _separator(lines: list[str], sample: list[str]) -> str:
    """A comma may be a decimal mark, and a space may be padding, so these two are tried last."""
    for separator in ";|\t":
        if _most(re.compile(rf"[^\s,] *\{separator}").search, sample):
            return separator
    if lines and lines[0].startswith("LabVIEW Measurement\t"):
        return "\t"

    def share_of_numbers(separator: str) -> float:
        rows = list(split(sample, separator))
        mark = decimal_mark(rows)
        cells = [cell for row in rows for cell in row[:_SAMPLE] if cell.strip()]
        return sum(number(cell, mark) is not None for cell in cells) / max(len(cells), 1)

    best = max("," + SPACES, key=share_of_numbers)
    return ";" if best == "," and _decimal_commas(lines, sample) else best


def _decimal_commas(lines: list[str], sample: list[str]) -> bool:
    """Whether lines like `0,25` are one column of decimals, and not two of whole numbers."""
    lines = [re.sub(r"(?<=\w)[;|\t].*", "", line) for line in lines]  # Less any notes beside.
    numbers = [found for line in lines if (found := _COMMA_NUMBER.fullmatch(line))]
    pairs = [(found[1], found[2]) for found in numbers if found[2]]
    if not pairs or not _most(_COMMA_NUMBER.fullmatch, sample):
        return False
    if any(whole == "-0" or re.match(r"0\d|\d+[eE]", rest) for whole, rest in pairs):
        return True  # No whole number is written -0, 05 or 5e3.
    if any(re.fullmatch(r"\s*[+-]?\d+,-\d+\s*", line) for line in lines):
        return False  # No decimal has a sign after its comma.
    start = lines.index(numbers[0].string)
    if above := [line for line in lines[:start] if line.strip()]:
        return "," not in above[-1]  # One name, or two.
    if np.all(np.diff([int(whole) for whole, _ in pairs]) > 0):
        return False  # The first column is an index.
    raise BearingflowError(
        f"line {start + 1}: {numbers[0].string.strip()!r} could be one number with a decimal comma "
        "or two numbers. Add a first row that names the columns."
    )
