"""`compare`."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bearingflow.cli.options import Assignments, changes
from bearingflow.cli.tables import echo, print_table

if TYPE_CHECKING:
    from bearingflow.tasks.comparison.statistics import Standing

HEADINGS = ["Method", "Balanced accuracy", "95% interval", "Worst", "Fit", "Against the best"]


def compare(
    methods: Annotated[
        str, typer.Option(metavar="A,B", help="The methods, by name or as module:Class.")
    ],
    across: Annotated[
        str, typer.Option(metavar="COLUMN", help="A condition such as load, specimen or machine.")
    ],
    shots: Annotated[
        str, typer.Option(metavar="N,N", help="Labelled target windows per class, or all.")
    ] = "",
    seeds: Annotated[int, typer.Option(min=1, help="Repeats of each method on each task.")] = 1,
    cluster: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="A Dask scheduler to run the jobs on.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Default: comparison/ in the project.")
    ] = None,
    assignments: Assignments = None,
) -> None:
    """Run methods x transfer tasks x seeds. --set holds for this comparison only."""
    names, counts = _parts(methods), _parts(shots)
    if not names:
        raise typer.BadParameter("It names no method.", param_hint="--methods")
    from bearingflow import progress
    from bearingflow.errors import refuse
    from bearingflow.flows import launch
    from bearingflow.tasks.comparison.plan import planned
    from bearingflow.tasks.comparison.statistics import rankings
    from bearingflow.tasks.project.folder import Project

    wanted, project = changes(assignments), Project.find()
    out = out or project.root / "comparison"
    with (
        progress.showing(),
        planned(
            project, wanted, out, methods=names, across=across, shots=counts, seeds=seeds
        ) as plan,
    ):
        launch.compare(plan, project, cluster)
    for ranking in rankings(plan.table):
        echo(f"Shots: {ranking.shots}. Measured on {ranking.measures}.")
        print_table(HEADINGS, map(_row, ranking.standings))
        echo(f"{ranking.conclusion}\n")
    if unscored := plan.table["balanced_accuracy"].isna().sum():
        echo(f"{unscored} of the jobs have no score, as their test windows hold under two classes.")
    echo(f"Table and plots: {os.path.relpath(out / 'results.csv')}")
    echo(f"Report: {os.path.relpath(out / 'report.html')}")
    refuse(plan.problems)


def _row(of: "Standing") -> list[str]:
    mean, worst, seconds = f"{of.mean:.1%}", f"{of.worst:.1%}", f"{of.fit_seconds:.2f} s"
    return [of.method, mean, of.interval, worst, seconds, of.test]


def _parts(text: str) -> list[str]:
    return list(dict.fromkeys(part.strip() for part in text.split(",") if part.strip()))
