"""`init`, `run` and the `stage` command behind `dvc repro`."""

import os
import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bearingflow import imports
from bearingflow.cli.options import (
    Assignments,
    Bearing,
    Channel,
    Rate,
    Rpm,
    Scale,
    Tacho,
    Unit,
    cells,
    changes,
    pairs,
)
from bearingflow.cli.tables import echo

if TYPE_CHECKING:
    from bearingflow.tasks.project.folder import Project

NOTES_SHOWN = 8


def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")],
    origin: Annotated[
        Path | None, typer.Option("--from", metavar="FOLDER", help="Recordings to copy in.")
    ] = None,
    dataset: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Download cwru, cwru-48k, cwru-fan, mfpt or hit."),
    ] = None,
    machines: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A table of machines to monitor.")
    ] = None,
    source: Annotated[
        list[str] | None, typer.Option(metavar="COL=V,V", help="The recordings to learn from.")
    ] = None,
    target: Annotated[
        list[str] | None, typer.Option(metavar="COL=V,V", help="The recordings to adapt to.")
    ] = None,
    pattern: Annotated[
        str | None, typer.Option(help="Columns from paths, such as '{load}/{label}/*.wav'.")
    ] = None,
    rate: Rate = None,
    rpm: Rpm = None,
    bearing: Bearing = None,
    channel: Channel = None,
    tacho: Tacho = None,
    unit: Unit = None,
    scale: Scale = None,
    encoding: Annotated[str, typer.Option(help="Of text files.")] = "utf-8-sig",
) -> None:
    """Make a project with git, DVC and data: by default, the simulated demo rig.

    With --machines alone it has machines to monitor, and no training data yet. --pattern and the
    options after it fill the empty cells of recordings.csv.
    """
    common = cells(rate, rpm, bearing, channel, tacho, unit, scale)
    if (pattern or common) and (dataset or not origin):
        option = "pattern" if pattern else next(iter(common))
        raise typer.BadParameter("It goes with --from alone.", param_hint=f"--{option}")
    if machines and (source or target) and not (origin or dataset):
        raise typer.BadParameter("There are no recordings to choose from.", param_hint="--machines")
    from bearingflow import progress
    from bearingflow.tasks.project import creation, params

    sources, targets = (
        {column: params.values(text) for column, text in pairs(given, option).items()}
        for given, option in ((source, "--source"), (target, "--target"))
    )
    with progress.showing():
        if dataset:
            from bearingflow import datasets

            if dataset in datasets.DATASETS:
                echo(datasets.DATASETS[dataset].terms)
            origin = datasets.fetch(dataset, local=origin)
        remarks = creation.init(
            folder,
            origin,
            machines=machines,
            source=sources,
            target=targets,
            pattern=pattern,
            common=common,
            encoding=encoding,
        )
    echo("\n".join([f"Made the project {folder}.", *remarks]))
    when = "Then" if any(remark.startswith("Fill in") for remark in remarks) else "Next"
    command = "monitor" if machines and not origin else "run"
    echo(f"{when}: cd {shlex.quote(str(folder))} && bearingflow {command}")


def run(
    assignments: Assignments = None,
    cluster: Annotated[
        str | None,
        typer.Option(
            metavar="ADDRESS", help="A Dask scheduler, whose workers compute the features."
        ),
    ] = None,
) -> None:
    """Bring the project up to date: run the stages whose data, settings or code changed."""
    from bearingflow import progress
    from bearingflow.flows import launch
    from bearingflow.tasks.project.folder import Project

    wanted, project = changes(assignments), Project.find()
    with progress.showing():
        ran = launch.run(project, wanted, cluster)
    echo(f"Ran {', '.join(ran)}." if ran else "Everything is up to date.")
    _summarise(project)


def stage(name: str) -> None:
    """Run one stage, as dvc.yaml does."""
    with imports.without_collection():
        from bearingflow import progress
        from bearingflow.errors import suggest
        from bearingflow.tasks.project.folder import Project
        from bearingflow.tasks.stages.pipeline import STAGES

    if name not in STAGES:
        raise typer.BadParameter(suggest(name, STAGES), param_hint="NAME")
    project = Project.find()
    with progress.showing():
        STAGES[name](project)
    if name == "evaluate":
        _summarise(project)


def _summarise(project: "Project") -> None:
    from bearingflow.files import read_json
    from bearingflow.tasks.tracking import registration

    summary = read_json(project.results / "summary.json")
    lines = [summary["title"], summary["headline"]]
    lines += [f"  Note: {note}" for note in summary["notes"][:NOTES_SHOWN]]
    if more := summary["notes"][NOTES_SHOWN:]:
        lines.append(f"  The report has {len(more)} more notes.")
    if registered := registration.current(project):
        lines.append(registered.decision)
    lines.append(f"Report: {os.path.relpath(project.results / 'report.html')}")
    echo("\n".join(lines))
