"""`status`, `confirm` and `repaired`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bearingflow.cli.options import page_file
from bearingflow.cli.tables import echo, print_table

if TYPE_CHECKING:
    from bearingflow.tasks.monitoring.readings import Reading
    from bearingflow.tasks.monitoring.status import Status

Machine = Annotated[str, typer.Argument(metavar="MACHINE", help="As in machines.csv.")]


def status(
    machine: Annotated[
        str | None, typer.Argument(metavar="[MACHINE]", help="List this machine's readings.")
    ] = None,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print JSON in place of a table.")
    ] = False,
    report: Annotated[
        Path | None,
        typer.Option(metavar="FILE", callback=page_file, help="Write the fleet page there."),
    ] = None,
) -> None:
    """Show every machine's state, the most urgent first, or one machine's readings."""
    from bearingflow.tasks.monitoring import passes
    from bearingflow.tasks.monitoring.reporting import page
    from bearingflow.tasks.monitoring.status import as_dict, status_of, statuses
    from bearingflow.tasks.project.folder import Project

    with passes.opened(Project.find()) as fleet:
        shown = [status_of(fleet, machine)] if machine else statuses(fleet)
        readings = fleet.history.readings(machine) if machine else []
        if report:
            page.write_page(fleet, shown, report)
        remarks = fleet.problems + ([f"Report: {report}"] if report else [])
    if as_json:
        items = map(as_dict, readings) if machine else (each.as_dict() for each in shown)
        typer.echo(json.dumps(list(items), indent=1))
    else:
        if readings:
            _print_readings(readings)
        _print_statuses(shown)
    for line in remarks:
        echo(line, err=True)


def confirm(
    machine: Machine,
    label: Annotated[
        str, typer.Argument(metavar="LABEL", help="What was found. `healthy` rejects an alarm.")
    ],
) -> None:
    """Turn the recordings that show a machine's present state into training data."""
    from bearingflow.tasks.monitoring import judgements, passes
    from bearingflow.tasks.project.folder import Project

    with passes.opened(Project.find()) as fleet:
        echo("\n".join(judgements.confirm(fleet, machine, label)))


def repaired(machine: Machine) -> None:
    """Close a machine's alarm, and learn its baseline anew from the readings that follow."""
    from bearingflow.tasks.monitoring import judgements, passes
    from bearingflow.tasks.project.folder import Project

    with passes.opened(Project.find()) as fleet:
        echo(judgements.repaired(fleet, machine))


def _print_statuses(statuses: list["Status"]) -> None:
    """The reasons and notes follow the table, which then fits a terminal."""
    from bearingflow.tasks.monitoring.rule.condition import OK
    from bearingflow.tasks.monitoring.status import HEADINGS

    if not statuses:
        echo("There is no machine yet. List them in machines.csv, and run `bearingflow monitor`.")
        return
    print_table(HEADINGS[:-1], (each.cells()[:-1] for each in statuses))
    lines = []
    for each in statuses:
        if texts := each.notes if each.state == OK else [each.reason, *each.notes]:
            lines.append(f"{each.machine}: {' '.join(texts)}")
    if lines:
        echo("\n".join(["", *lines]))


def _print_readings(readings: list["Reading"]) -> None:
    from bearingflow.tasks.monitoring.readings import minute

    def cells(reading: "Reading") -> list[str]:
        numbers = [(reading.rpm, ".0f"), (reading.acceleration, ".3g"), (reading.velocity, ".1f")]
        return [
            *(minute(reading.at), reading.point, reading.state, reading.faults),
            *(format(value, form) if value else "" for value, form in numbers),
            reading.verdict if reading.running else "(stopped)",
        ]

    headings = ["Time (UTC)", "Point", "State", "Part", "rpm", "g", "mm/s", "Verdict"]
    print_table(headings, map(cells, readings))
    echo("")
