"""`schedule`, its two flows as `retrain` and `monitor`, and `promote`."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from bearingflow.cli.tables import echo

if TYPE_CHECKING:
    from bearingflow.tasks.monitoring.watch import Watch

Inbox = Annotated[
    Path | None, typer.Option(metavar="FOLDER", help="Where files arrive. Default: inbox/.")
]
Pattern = Annotated[
    str | None, typer.Option(help="Of paths, with {time} and {point}. Default: '{machine}/**'.")
]
Machines = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="The measuring points. Default: machines.csv."),
]
Settle = Annotated[
    float | None,
    typer.Option(min=0, metavar="SECONDS", help="How long a file must lie unchanged. Default: 10."),
]
Drift = Annotated[
    float | None,
    typer.Option(min=0, metavar="DB", help="Distance from the training spectra. Default: 3."),
]
Rise = Annotated[
    float | None, typer.Option(min=0, metavar="DB", help="Rise over the baseline. Default: 6.")
]
Notify = Annotated[
    list[str] | None,
    typer.Option(metavar="URL", help="An Apprise address that is told of alarms. Default: none."),
]


def schedule(
    cron: Annotated[str, typer.Option(metavar="EXPR", help="When to retrain: '0 2 * * *'.")],
    monitor_cron: Annotated[
        str, typer.Option(metavar="EXPR", help="When to look into the inbox.")
    ] = "* * * * *",
    timezone: Annotated[str, typer.Option(metavar="NAME", help="Of both expressions.")] = "UTC",
    port: Annotated[
        int, typer.Option(min=0, max=65535, help="Of Prefect's server, if none is configured.")
    ] = 0,
    inbox: Inbox = None,
    pattern: Pattern = None,
    machines: Machines = None,
    settle: Settle = None,
    drift: Drift = None,
    rise: Rise = None,
    notify: Notify = None,
) -> None:
    """Retrain and monitor on schedules, until Ctrl-C."""
    from bearingflow.flows import operating
    from bearingflow.tasks.project.folder import Project

    _address(notify)
    operating.schedule(
        Project.find(),
        _watch(
            inbox, machines, pattern=pattern, settle_seconds=settle, drift_db=drift, rise_db=rise
        ),
        retraining=cron,
        monitoring=monitor_cron,
        timezone=timezone,
        port=port,
        announce=echo,
    )


def retrain() -> None:
    """Commit new recordings, take in the team's, run what is stale, and push: once."""
    from bearingflow.flows import operating
    from bearingflow.tasks.project.folder import Project

    operating.retrain_once(Project.find())


def monitor(
    inbox: Inbox = None,
    pattern: Pattern = None,
    machines: Machines = None,
    settle: Settle = None,
    drift: Drift = None,
    rise: Rise = None,
    notify: Notify = None,
) -> None:
    """Read the inbox's new files into history/, and raise alerts: once."""
    from bearingflow import progress
    from bearingflow.flows import operating
    from bearingflow.tasks.monitoring.page import page_of
    from bearingflow.tasks.project.folder import Project

    watch = _watch(
        inbox, machines, pattern=pattern, settle_seconds=settle, drift_db=drift, rise_db=rise
    )
    _address(notify)
    project = Project.find()
    with progress.showing():
        operating.monitor_once(project, watch)
    if page_of(project).exists():
        echo(f"The fleet page: {os.path.relpath(page_of(project))}")


def promote(version: Annotated[int, typer.Argument(min=1, help="A registered version.")]) -> None:
    """Make a version the champion: override a refusal, or roll back."""
    from bearingflow.tasks.project.folder import Project

    project = Project.find()
    from bearingflow.tasks.promotion import champion

    echo(champion.promote(project, str(version)))


def _address(notify: list[str] | None) -> None:
    from bearingflow.tasks.monitoring.alerts import NOTIFY

    if notify:
        os.environ[NOTIFY] = " ".join(address.replace(" ", "%20") for address in notify)


def _watch(inbox: Path | None, machines: Path | None, **given: Any) -> "Watch":
    """A path that is typed starts at the working directory."""
    from bearingflow.tasks.monitoring.watch import Watch

    given |= {"inbox": inbox and inbox.resolve(), "machines": machines and machines.resolve()}
    return Watch(**{name: value for name, value in given.items() if value is not None})
