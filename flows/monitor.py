"""A pass over the inbox, with Prefect events and artifacts for what has changed."""

import re
from hashlib import sha256
from pathlib import Path
from typing import Any

from prefect import State, flow, get_client, runtime
from prefect.artifacts import create_markdown_artifact
from prefect.client.schemas.filters import ArtifactFilter, ArtifactFilterKey
from prefect.events import emit_event

from bearingflow.data.selection import fold
from bearingflow.flows.prefect_internals import send_events
from bearingflow.flows.unattended import IDLE, alone, name_of, report_failure, say
from bearingflow.tasks.monitoring import passes
from bearingflow.tasks.monitoring.history import History
from bearingflow.tasks.monitoring.readings import Reading
from bearingflow.tasks.monitoring.reporting import alerts, page
from bearingflow.tasks.monitoring.reporting.alerts import Alert
from bearingflow.tasks.monitoring.rule.condition import in_alarm
from bearingflow.tasks.monitoring.status import HEADINGS, Status, statuses
from bearingflow.tasks.monitoring.watch import Watch
from bearingflow.tasks.project.folder import Project

FILES_SHOWN = 20


@flow(name="monitor", on_failure=[report_failure])
def monitor(root: Path, watch: Watch) -> State[Any]:
    """Read each new file once, refresh the fleet page, and raise an alert for each change."""
    project = Project(root)

    def work() -> str:
        with passes.opened(project, watch) as fleet:
            readings = passes.read_inbox(fleet)
            _list(readings)
            now = statuses(fleet)
            problems = fleet.problems + alerts.notify(fleet.history, now)
            _announce(fleet.history, now)
            page.refresh(fleet, now)
            _publish(project, now)
            _complain(fleet.history, problems)
        return _summary(readings, now)

    return alone("monitor", project, work)


def _list(readings: list[Reading]) -> None:
    """Each reading of a small pass; of a large one, only the first few that failed."""
    failed = [reading for reading in readings if reading.running is None]
    for reading in readings if len(readings) <= FILES_SHOWN else failed[:FILES_SHOWN]:
        point = f" ({reading.point})" if reading.point else ""
        say("monitor", f"{reading.file}{point}: {reading.verdict or reading.reason}")


def _complain(history: History, problems: list[str]) -> None:
    """A schedule's log gets a lasting problem once, and not each minute."""
    logged = (history.memo("logged") or []) if runtime.deployment.id else []
    for problem in problems:
        if problem not in logged:
            say("monitor", problem)
    history.remember("logged", problems)


def _summary(readings: list[Reading], now: list[Status]) -> str:
    if not readings:
        return IDLE
    failed = {reading.file for reading in readings if reading.running is None}
    counts = [f"New files: {len({reading.file for reading in readings})}."]
    counts += [f"Unreadable: {len(failed)}."] if failed else []
    counts += [f"Machines in alarm: {sum(in_alarm(each.state) for each in now)} of {len(now)}."]
    return " ".join(counts)


def _announce(history: History, now: list[Status]) -> None:
    due = alerts.pending(history, now, "Prefect")
    for alert in due:
        status = alert.status
        if alert.kinds:
            detail = status.reason if in_alarm(status.state) else ""
            say("monitor", f"{alert.title} [{' '.join(alert.kinds)}] {detail}".strip())
        _card(alert)
        machine = {
            "prefect.resource.id": f"bearingflow.machine.{fold(status.machine)}",
            "prefect.resource.name": status.machine,
        }
        for kind in alert.kinds:
            emit_event(f"bearingflow.alert.{kind}", machine, payload=alert.facts(kind))
    if due:
        # Events leave from a background thread, and must be gone before they count as told.
        send_events()
        alerts.tick_off(history, "Prefect", due)


def _card(alert: Alert) -> None:
    """The machine's card shows its state first, whatever the alert is about."""
    facts = alert.facts()
    shown = ("machine", "point", "state", "faults", "since", "action", "reason", "notes", "file")
    texts = {name: facts[name] for name in (*shown, "time", "verdict") if name in facts}
    # In an indented block, Markdown reads a name as plain text.
    lines = [
        f"    {name:<9}{' '.join(value) if isinstance(value, list) else value}"
        for name, value in texts.items()
    ]
    kinds, name = alert.now["kinds"], alert.status.machine
    description = f"Alert: {' '.join(kinds)}" if kinds else "No alert"
    create_markdown_artifact("\n".join(lines), _key("alert", name), description)


def _publish(project: Project, now: list[Status]) -> None:
    """The table of `status` as one artifact, in place of the last."""
    rows = [[*status.cells()[:-1], " ".join([status.reason, *status.notes])] for status in now]
    lines = [HEADINGS, ["---"] * len(HEADINGS), *([*map(_literal, row)] for row in rows)]
    table, key = (
        "\n".join(f"| {' | '.join(line)} |" for line in lines),
        _key("fleet", name_of(project)),
    )
    with get_client(sync_client=True) as client:
        older = client.read_artifacts(
            artifact_filter=ArtifactFilter(key=ArtifactFilterKey(any_=[key]))
        )
        if [artifact.data for artifact in older] != [table]:
            create_markdown_artifact(table, key, "The fleet, worst first")
            for artifact in older:
                client.delete_artifact(artifact.id)


def _literal(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~!]", r"\\\g<0>", text)


def _key(kind: str, name: str) -> str:
    """A key holds only a-z, 0-9 and dashes. A hash tells apart the names that hold more."""
    name = fold(name)
    slug = re.sub(r"[^a-z0-9]+", "-", name)[:80].strip("-")
    digest = sha256(name.encode()).hexdigest()[:8] if slug != name else ""
    return "-".join(filter(None, [kind, slug, digest]))
