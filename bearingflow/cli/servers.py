"""`ui` and `serve`."""

import sys
from typing import Annotated

import typer

from bearingflow.cli.diagnose import announced
from bearingflow.cli.options import ModelUri, Trust
from bearingflow.cli.tables import echo

Port = Annotated[int, typer.Option(min=0, max=65535, help="On loopback; 0 takes any free one.")]


def ui(
    port: Port = 5000,
    browser: Annotated[bool, typer.Option(help="From a terminal, open the page too.")] = True,
) -> None:
    """Show this project's runs and models in MLflow's UI, until Ctrl-C."""
    from bearingflow.tasks.project.folder import Project

    project = Project.find()
    from bearingflow.tasks.servers.mlflow_servers import show_runs

    def announce(address: str) -> None:
        echo(f"Runs and models: {address}")
        if browser and sys.stdout.isatty():
            typer.launch(address)

    show_runs(project, port, announce)


def serve(port: Port = 5001, model: ModelUri = None, trust: Trust = None) -> None:
    """Answer HTTP requests with the champion model's diagnosis, until Ctrl-C."""
    from bearingflow.tasks.project.folder import Project
    from bearingflow.tasks.servers import model_server

    project = Project.around()
    announced(model, trust, project)
    model_server.serve(model, project, port, lambda address: echo(f"Send recordings to {address}"))
