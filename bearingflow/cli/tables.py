"""Tables and lines for the terminal, in which users' text stays text."""

from collections.abc import Iterable, Sequence

import typer

from bearingflow.text import printable


def echo(text: str, *, err: bool = False) -> None:
    """Print lines that may hold labels or paths, and so escape sequences."""
    typer.echo("\n".join(map(printable, text.split("\n"))), err=err)


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    columns = (Column(Text(printable(heading)), overflow="fold") for heading in headings)
    table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for row in rows:
        table.add_row(*(Text(printable(str(cell))) for cell in row))
    # A file or a pipe has no width to fit.
    console = Console(width=None if Console().is_terminal else 10_000)
    with console.capture() as drawn:
        console.print(table)
    typer.echo("\n".join(line.rstrip() for line in drawn.get().splitlines()))
