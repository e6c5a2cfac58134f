"""Markdown tables, for the terminal and for the manual."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

DOCS = Path(__file__).parent.parent / "docs"
Rows = Iterable[Iterable[object]]


def _lines(headings: Sequence[str], rows: Rows) -> Iterator[str]:
    yield f"| {' | '.join(headings)} |"
    yield "|" + "---|" * len(headings)
    for row in rows:
        yield f"| {' | '.join(map(str, row))} |"


def _around(file: Path, name: str) -> tuple[str, str, str]:
    """A page's text up to the table under `<!-- name -->`, that table, and the rest."""
    before, mark, after = file.read_text(encoding="utf-8").partition(f"<!-- {name} -->\n")
    if not mark:
        raise ValueError(f"{file} has no place for the table {name!r}.")
    rest = re.sub(r"\A(\|.*\n)*", "", after)
    return before + mark, after.removesuffix(rest), rest


def publish(page: str, name: str, headings: Sequence[str], rows: Rows) -> None:
    """Print a table, and put it in place of the one under `<!-- name -->` on a page of the docs."""
    table = ""
    for line in _lines(headings, rows):
        print(line, flush=True)
        table += f"{line}\n"
    print()
    before, _, after = _around(DOCS / page, name)
    (DOCS / page).write_text(before + table + after, encoding="utf-8")


def publish_row(page: str, name: str, headings: Sequence[str], row: Sequence[str]) -> None:
    """The same for one row, which replaces the row with its first cell, or else is added."""
    _, table, _ = _around(DOCS / page, name)
    rows = [line[2:-2].split(" | ") for line in table.splitlines()[2:]]
    publish(page, name, headings, {cells[0]: cells for cells in [*rows, row]}.values())
