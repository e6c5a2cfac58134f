"""What the flows that run on a schedule have in common."""

import socket
import sys
from collections.abc import Callable
from datetime import datetime
from hashlib import sha256
from typing import Any

from filelock import FileLock, Timeout
from prefect import State, runtime, task
from prefect.cache_policies import NO_CACHE
from prefect.states import Completed

from bearingflow.tasks.project.folder import Project
from bearingflow.tasks.servers.network import Unreachable
from bearingflow.text import printable

RETRY_SECONDS: list[float] = [10, 30, 90]
IDLE = "No new file."  # which would fill the log of a schedule, a line each minute


def name_of(project: Project) -> str:
    """Clones on one server must not take each other's runs, which name a folder."""
    place = sha256(f"{socket.gethostname()} {project.root}".encode()).hexdigest()[:6]
    folder = "".join(c if c.isalnum() else "-" for c in project.root.name)
    return f"{folder}-{place}"


def say(name: str, text: str, *, err: bool = False) -> None:
    """A line for the log of whatever runs `schedule`. A file's name cannot steer the terminal."""
    plain = "\n".join(map(printable, text.split("\n")))
    stamp = f"{datetime.now():%Y-%m-%d %H:%M:%S} {name}: " if runtime.deployment.id else ""
    print(stamp + plain, file=sys.stderr if err else sys.stdout, flush=True)


def report_failure(flow: Any, flow_run: Any, state: State[Any]) -> None:
    """A command prints its own error, but a scheduled run has no caller."""
    if flow_run.deployment_id:
        say(flow.name, f"Failed. {_cause(state)}", err=True)


def _cause(state: State[Any]) -> str:
    return (state.message or "").split("exception", 1)[-1].lstrip(": ")


def _transient(task: Any, task_run: Any, state: State[Any]) -> bool:
    passing = isinstance(state.data, Unreachable)
    if passing:
        say(task_run.name, f"{state.data} Trying again.", err=True)
    return passing


def alone(name: str, project: Project, work: Callable[[], str]) -> State[Any]:
    """Do `work` unless the last run is still at it; on a schedule, retry what may pass.

    A file lock dies with its process. A slot of Prefect's own limit would stay taken after a kill.
    """
    lock = FileLock(project.local / f"{name}.lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        say(name, skipped := "Skipped, as the last run is still at work.")
        return Completed(name="Skipped", message=skipped)
    attempt = task(
        name=f"{name} attempt",
        task_run_name=name,
        cache_policy=NO_CACHE,
        retries=len(RETRY_SECONDS) if runtime.deployment.id else 0,
        retry_delay_seconds=RETRY_SECONDS,
        retry_condition_fn=_transient,
    )(work)
    try:
        summary = attempt()
    finally:
        lock.release()
    if summary != IDLE or not runtime.deployment.id:
        say(name, summary)
    return Completed(message=summary)
