"""`schedule`, its two flows as `retrain` and `monitor`, and `promote`."""

import os
from collections.abc import Callable
from inspect import Signature, signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from bearingflow import imports
from bearingflow.cli.tables import echo

if TYPE_CHECKING:
    from bearingflow.tasks.monitoring.watch import Watch


def _watch(
    inbox: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Where files arrive. Default: inbox/.")
    ] = None,
    pattern: Annotated[
        str | None, typer.Option(help="Of paths, with {time} and {point}. Default: '{machine}/**'.")
    ] = None,
    machines: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="The measuring points. Default: machines.csv."),
    ] = None,
    settle: Annotated[
        float | None,
        typer.Option(min=0, metavar="SECONDS", help="How long a file must rest. Default: 10."),
    ] = None,
    drift: Annotated[
        float | None,
        typer.Option(min=0, metavar="DB", help="Distance from the training spectra. Default: 3."),
    ] = None,
    rise: Annotated[
        float | None, typer.Option(min=0, metavar="DB", help="Rise over the baseline. Default: 6.")
    ] = None,
    notify: Annotated[
        list[str] | None, typer.Option(metavar="URL", help="An Apprise address to send alarms to.")
    ] = None,
) -> "Watch":
    """The monitor's options. A path that is typed starts at the working directory."""
    from bearingflow.tasks.monitoring.reporting.alerts import NOTIFY
    from bearingflow.tasks.monitoring.watch import Watch

    if notify:
        os.environ[NOTIFY] = " ".join(address.replace(" ", "%20") for address in notify)
    given: dict[str, Any] = {"pattern": pattern, "drift_db": drift, "rise_db": rise}
    given |= {"inbox": inbox and inbox.resolve(), "machines": machines and machines.resolve()}
    given |= {"settle_seconds": settle}
    return Watch(**{name: value for name, value in given.items() if value is not None})


def _watching(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the options of `_watch` too, whose result becomes its first argument."""
    shared = signature(_watch).parameters
    _, *own = signature(command).parameters.values()

    def both(**given: Any) -> None:
        command(_watch(**{name: given.pop(name) for name in shared}), **given)

    both.__name__, both.__doc__ = command.__name__, command.__doc__
    both.__signature__ = Signature([*own, *shared.values()])  # type: ignore[attr-defined]
    return both


@_watching
def schedule(
    watch: "Watch",
    cron: Annotated[str, typer.Option(metavar="EXPR", help="When to retrain: '0 2 * * *'.")],
    monitor_cron: Annotated[
        str, typer.Option(metavar="EXPR", help="When to look into the inbox.")
    ] = "* * * * *",
    timezone: Annotated[str, typer.Option(metavar="NAME", help="Of both expressions.")] = "UTC",
    port: Annotated[
        int, typer.Option(min=0, max=65535, help="Of Prefect's server, if none is configured.")
    ] = 0,
) -> None:
    """Retrain and monitor on schedules, until Ctrl-C."""
    from bearingflow.flows import operating
    from bearingflow.tasks.project.folder import Project

    operating.schedule(
        Project.find(),
        watch,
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


@_watching
def monitor(watch: "Watch") -> None:
    """Read the inbox's new files into history/, and raise alerts: once."""
    from bearingflow import progress
    from bearingflow.flows import operating
    from bearingflow.tasks.monitoring.reporting.page import page_of
    from bearingflow.tasks.project.folder import Project

    project = Project.find()
    with progress.showing():
        operating.monitor_once(project, watch)
    if page_of(project).exists():
        echo(f"The fleet page: {os.path.relpath(page_of(project))}")


def promote(version: Annotated[int, typer.Argument(min=1, help="A registered version.")]) -> None:
    """Make a version the champion, even one that the promotion rule refused."""
    from bearingflow.tasks.project.folder import Project

    project = Project.find()
    with imports.without_collection():
        from bearingflow.tasks.promotion import champion

    echo(champion.promote(project, str(version)))
