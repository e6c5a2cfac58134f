"""`diagnose`."""

import json
import os
import sys
from collections import defaultdict
from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bearingflow import imports
from bearingflow.cli.options import (
    Bearing,
    Channel,
    ModelUri,
    Rate,
    Rpm,
    Scale,
    Tacho,
    Trust,
    Unit,
    cells,
    page_file,
)
from bearingflow.cli.tables import echo, print_table

if TYPE_CHECKING:
    from bearingflow.diagnosis import Diagnosis
    from bearingflow.tasks.diagnosing.choosing import Chosen
    from bearingflow.tasks.project.folder import Project

HEADINGS = ("Recording", "Verdict", "Confidence", "Faults", "RPM", "Channel", "Reason")
NAMED = 5  # the recordings that a note names


def diagnose(
    paths: Annotated[
        list[Path], typer.Argument(metavar="PATH...", help="Files, folders or a recordings.csv.")
    ],
    model: ModelUri = None,
    trust: Trust = None,
    rate: Rate = None,
    rpm: Rpm = None,
    bearing: Bearing = None,
    channel: Channel = None,
    tacho: Tacho = None,
    unit: Unit = None,
    scale: Scale = None,
    encoding: Annotated[
        str | None, typer.Option(help="Of text files. Default: the project's, or UTF-8.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print a list and nothing else.")] = False,
    report: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", callback=page_file, help="Write the evidence as an HTML page."
        ),
    ] = None,
) -> None:
    """Give a verdict on each recording, by the champion model. Options overrule the tables."""
    with imports.without_collection():
        from bearingflow.tasks.diagnosing.batch import diagnose_all, encoding_of, reported
        from bearingflow.tasks.diagnosing.inputs import gather
        from bearingflow.tasks.project.folder import Project

        given = cells(rate, rpm, bearing, channel, tacho, unit, scale)
        project = Project.around()
        problems: list[str] = []
        readings = gather(paths, given, encoding or encoding_of(project), problems)
        chosen = announced(model, trust, project)
    results = diagnose_all(readings, chosen.model, problems, cards=bool(report))
    if report:
        diagnoses = reported(results, report, chosen, problems)
    else:
        diagnoses = (diagnosis for _, diagnosis in results)
    (_print_json if as_json else _print_verdicts)(diagnoses)
    for problem in problems:
        echo(f"Error: {problem}", err=True)
    if report:
        echo(f"Report: {report}", err=as_json)
    raise typer.Exit(1 if problems else 0)


def announced(model: ModelUri, trust: Trust, project: "Project | None") -> "Chosen":
    """Load the model, and say which it is. Worker processes inherit what it may import."""
    from bearingflow.tasks.diagnosing.choosing import choose_model
    from bearingflow.tasks.project import methods

    os.environ.update(methods.environment(project, trust or []))
    chosen = choose_model(model, project)
    echo(f"Model: {chosen.title}", err=True)
    if chosen.warning:
        echo(f"Warning: {chosen.warning}", err=True)
    return chosen


def _print_json(diagnoses: Iterable["Diagnosis"]) -> None:
    """An item a line, as it comes, so that no number of recordings fills the memory."""
    typer.echo("[", nl=False)
    with _bars(not sys.stdout.isatty()):
        for number, diagnosis in enumerate(diagnoses):
            typer.echo(f"{',' if number else ''}\n{json.dumps(diagnosis.as_dict())}", nl=False)
    typer.echo("\n]")


def _print_verdicts(diagnoses: Iterable["Diagnosis"]) -> None:
    rows, noted = [], defaultdict(list)
    with _bars():
        for found in diagnoses:
            rows.append(_cells(found))
            for note in found.notes:
                noted[note].append(found.path)
    if rows:
        print_table(HEADINGS, rows)
    for note, paths in noted.items():
        more = f" and {len(paths) - NAMED} more" if paths[NAMED:] else ""
        which = "" if len(paths) == len(rows) else f" on {', '.join(paths[:NAMED])}{more}"
        echo(f"Note{which}: {note}")


def _cells(found: "Diagnosis") -> list[str]:
    shown = [", ".join(found.faults), f"{found.rpm:.0f}" if found.rpm else "", found.channel]
    sureness = f"{found.confidence:.0%}"
    return [found.path, found.verdict, sureness, *(cell or "-" for cell in shown), found.reason]


def _bars(wanted: bool = True) -> AbstractContextManager[None]:
    from bearingflow import progress

    return progress.showing() if wanted else nullcontext()
