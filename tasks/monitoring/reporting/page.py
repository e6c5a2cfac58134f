"""The fleet page. Each trend has a fixed number of readings, so its cost ignores the history."""

import time
from pathlib import Path

from bearingflow.files import write_text
from bearingflow.tasks.monitoring.passes import Fleet
from bearingflow.tasks.monitoring.readings import day, minute
from bearingflow.tasks.monitoring.rule.condition import URGENCY, in_alarm
from bearingflow.tasks.monitoring.status import HEADINGS, Status
from bearingflow.tasks.monitoring.watch import history_folder
from bearingflow.tasks.project.folder import Project


def page_of(project: Project) -> Path:
    return history_folder(project) / "fleet.html"


def refresh(fleet: Fleet, statuses: list[Status]) -> None:
    """Write the project's own page, unless it shows all this already."""
    sizes = [[point.size for point in status.points] for status in statuses]
    shown = [[status.as_dict() for status in statuses], sizes, fleet.problems]
    if shown != fleet.history.memo("page") or not page_of(fleet.project).exists():
        write_page(fleet, statuses, page_of(fleet.project))
        fleet.history.remember("page", shown)


def write_page(fleet: Fleet, statuses: list[Status], file: Path) -> None:
    from bearingflow.reports.pages import render
    from bearingflow.tasks.monitoring.reporting.trends import panel

    states = [status.state for status in statuses]
    rows = (row for each in (fleet.plant.machines or {}).values() for row in each.points.values())
    page = render(
        "fleet.html",
        project=fleet.project.root.name,
        made=minute(time.time()),
        simulated=any(row.get("origin") == "simulated" for row in rows),
        alarms=sum(map(in_alarm, states)),
        counts={state: states.count(state) for state in reversed(URGENCY)},
        headings=HEADINGS,
        machines=[(each, [panel(fleet, point) for point in each.points]) for each in statuses],
        problems=fleet.problems,
        day=day,
        minute=minute,
    )
    write_text(file, page)
