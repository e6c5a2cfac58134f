"""`reproduce`."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bearingflow.cli.tables import echo, print_table

if TYPE_CHECKING:
    from bearingflow.tasks.comparison.papers.reproduction import Line


def reproduce(
    method: Annotated[str, typer.Argument(help="broad, coral-sim, dkelm, tlssmm or cnn-trees.")],
    data: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="Holds the data sets by name. Default: download them."),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Default: reproduction/METHOD.")
    ] = None,
    full: Annotated[
        bool, typer.Option("--full", help="The paper's own schedule, which can take hours.")
    ] = False,
) -> None:
    """Run a paper's experiments, and print its figures beside ours."""
    from bearingflow import progress
    from bearingflow.errors import refuse
    from bearingflow.flows import launch
    from bearingflow.tasks.comparison.papers import reproduction
    from bearingflow.tasks.project.folder import Project

    paper = reproduction.paper_of(method, full=full)
    out = out or Path("reproduction", method)
    with progress.showing():
        comparison = reproduction.planned(method, paper, data, out)
        launch.compare(comparison, Project.around())
        reproduction.draw(paper, comparison)
    for title, lines in reproduction.tables(paper, comparison).items():
        echo(f"{title}. Measured on {lines[0].rows['measures'][0]}.")
        if lines[0].rows["overlapping"].any():
            echo("Windows overlap within a role, never across roles.")
        headings = ["Method", "Shots", "Paper", "Balanced accuracy", "Fit", "Transfer", "Runs"]
        print_table(headings, map(_row, lines))
        echo("")
    if not full:
        echo(f"Shortened: {paper.shortened} --full runs the paper's schedule.")
    echo(f"Table and plots: {os.path.relpath(out / 'results.csv')}")
    refuse(comparison.problems)


def _row(line: "Line") -> list[object]:
    variant, rows = line
    scores = rows["balanced_accuracy"]
    return [
        variant.name,
        ",".join(map(str, variant.shots)),
        variant.published,
        f"{scores.mean():.2%}" + (f" ± {scores.std():.2%}" if len(rows) > 1 else ""),
        # Medians, since a mean would count the first job's imports.
        *(f"{rows[time].median():.3f} s" for time in ("fit_seconds", "adapt_seconds")),
        len(rows),
    ]
