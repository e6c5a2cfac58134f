"""The entry point: the table of commands, and errors as one plain message."""

import io
import os
import signal
import sys

import typer

from bearingflow.cli import (
    compare,
    diagnose,
    fleet,
    inspect,
    operations,
    pipeline,
    reproduce,
    rollback,
    servers,
)
from bearingflow.errors import BearingflowError

app = typer.Typer(
    help="Diagnose rolling-bearing faults from vibration, across loads, speeds and machines.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    pipeline.init,
    pipeline.run,
    diagnose.diagnose,
    inspect.inspect,
    compare.compare,
    reproduce.reproduce,
    servers.ui,
    servers.serve,
    operations.schedule,
    operations.retrain,
    operations.monitor,
    fleet.status,
    fleet.confirm,
    fleet.repaired,
    operations.promote,
    rollback.rollback,
):
    app.command()(command)
app.command(hidden=True)(pipeline.stage)


def main() -> None:
    # On Windows, output to a file or pipe is in a code page that lacks most letters.
    os.environ["PYTHONIOENCODING"] = "utf-8:backslashreplace"  # for scheduled runs' processes
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    # As an exit, SIGTERM runs the clean-up that stops the servers which a command started.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        app()
    except (BearingflowError, OSError) as error:
        typer.echo(f"Error: {error}", err=True)
        sys.exit(1)
    except ModuleNotFoundError as error:
        typer.echo(
            f"Error: This needs {error.name}, which is not installed. A gateway's install only "
            "diagnoses; `pip install .` in bearingflow's folder adds the rest.",
            err=True,
        )
        sys.exit(1)
