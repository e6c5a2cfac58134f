"""`compare`."""

import os
from pathlib import Path
from typing import Annotated

import typer

from bearingflow.cli.options import Assignments, changes
from bearingflow.cli.tables import print_table


def compare(
    methods: Annotated[str, typer.Option(metavar="A,B", help="The methods to compare.")],
    across: Annotated[
        str, typer.Option(metavar="COLUMN", help="A condition such as load, specimen or machine.")
    ],
    shots: Annotated[
        str, typer.Option(metavar="N,N", help="Labelled target windows per class, or all.")
    ] = "",
    seeds: Annotated[int, typer.Option(min=1, help="Repeats of each job.")] = 1,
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
    from bearingflow.tasks.comparison.results import summary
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
    rows = [
        [
            row["method"],
            row["shots"],
            f"{row['mean']:.1%}" + (f" ± {row['spread']:.1%}" if row["jobs"] > 1 else ""),
            f"{row['worst']:.1%}",
            f"{row['fit_seconds']:.2f} s",
            row["jobs"],
            row["measures"],
        ]
        for row in summary(plan.table).to_dict("records")
    ]
    print_table(
        ["Method", "Shots", "Balanced accuracy", "Worst", "Fit", "Jobs", "Measured on"], rows
    )
    typer.echo(f"Table and plots: {os.path.relpath(out / 'results.csv')}")
    refuse(plan.problems)


def _parts(text: str) -> list[str]:
    return list(dict.fromkeys(part.strip() for part in text.split(",") if part.strip()))
