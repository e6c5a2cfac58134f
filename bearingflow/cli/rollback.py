"""`rollback`."""

from typing import Annotated

import typer

from bearingflow.cli.tables import echo


def rollback(
    version: Annotated[
        str | None,
        typer.Argument(help="A registered version, or what a rollback saved, such as saved-1."),
    ] = None,
    undo: Annotated[bool, typer.Option("--undo", help="Undo the last rollback.")] = False,
) -> None:
    """Go back to a version: make it the champion, and put back its data and settings."""
    if undo == bool(version):
        raise typer.BadParameter("Give a version, or --undo.")
    from bearingflow.tasks.project.folder import Project

    project = Project.find()
    from bearingflow.tasks.promotion.rollback import last_saved, roll_back

    echo("\n".join(roll_back(project, version or last_saved(project))))
