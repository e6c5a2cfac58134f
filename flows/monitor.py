"""Diagnosing what arrives in the inbox, with a Prefect event and artifact for each alert."""

import re
from pathlib import Path
from typing import Any

from prefect import flow
from prefect.artifacts import create_markdown_artifact
from prefect.client.schemas.objects import State
from prefect.events import emit_event

from bearingflow.data.selection import fold
from bearingflow.flows.unattended import IDLE, alone, report_failure, say
from bearingflow.tasks.monitoring import inbox, readings
from bearingflow.tasks.monitoring.history import Reading
from bearingflow.tasks.monitoring.inbox import Watch
from bearingflow.tasks.project.folder import Project


@flow(name="monitor", on_failure=[report_failure])
def monitor(root: Path, watch: Watch) -> State[Any]:
    """Diagnose each new file once, and add it to its machine's history."""
    project = Project(root)

    def work() -> str:
        arrivals, strays = inbox.arrivals(project, watch)
        count = alerted = 0
        for reading in readings.readings(project, watch, arrivals):
            count, alerted = count + 1, alerted + bool(reading.alerts)
            flags = f" [{reading.alerts}]" if reading.alerts else ""
            say("monitor", f"{reading.file}: {reading.verdict or reading.reason}{flags}")
            if reading.alerts:
                _alert(reading)
        summary = f"New files: {count}. With an alert: {alerted}." if count else IDLE
        if strays:
            summary += f" Not matching {watch.pattern}: {len(strays)}, such as {strays[0]}."
        return summary

    return alone("monitor", project, work)


def _alert(reading: Reading) -> None:
    facts = {name: value for name, value in reading._asdict().items() if value not in ("", None)}
    # In an indented block, Markdown reads a name as plain text.
    lines = [f"    {name:<11}{' '.join(str(value).split())}" for name, value in facts.items()]
    slug = re.sub(r"[^a-z0-9]+", "-", f"alert {fold(reading.machine)}").strip("-")
    create_markdown_artifact("\n".join(lines), key=slug, description=f"Alert: {reading.alerts}")
    machine = {
        "prefect.resource.id": f"bearingflow.machine.{fold(reading.machine)}",
        "prefect.resource.name": reading.machine,
    }
    for kind in reading.alerts.split():
        emit_event(f"bearingflow.alert.{kind}", machine, payload=facts)
