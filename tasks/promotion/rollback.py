"""Taking the champion, the data and the settings back together, in a step that can be undone."""

from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from bearingflow.errors import BearingflowError
from bearingflow.files import replacing
from bearingflow.tasks.project.folder import Project
from bearingflow.tasks.promotion import champion
from bearingflow.tasks.tracking import versions
from bearingflow.tasks.tracking.runs import connect
from bearingflow.tasks.tracking.versions import Version
from bearingflow.tasks.versioning import merging, snapshots, syncing
from bearingflow.tasks.versioning.dvc_repository import repository

PREFIX = "bearingflow/"
# The last line of a saved snapshot's message, which goes on with a version's number and its run.
CHAMPION = "Champion:"


class State(NamedTuple):
    """The hash of `data/`, the content of the files of settings by name, and the champion."""

    data: str
    settings: Mapping[str, bytes]
    champion: Version | None


def last_saved(project: Project) -> str:
    """The name of what the last rollback replaced."""
    if number := snapshots.last_saved(project):
        return f"saved-{number}"
    raise BearingflowError("There is no rollback to undo.")


def roll_back(project: Project, target: str) -> list[str]:
    """Go to a version's number, or to the name of what a rollback saved. Returns what was done.

    Nothing is replaced until the present state is saved and all that is wanted is at hand.
    """
    with project.locked(), repository(project) as repo:
        wanted = _of_version(project, target) if target.isdecimal() else _saved(project, target)
        syncing.catch_up(project, repo)
        syncing.record_data(project, repo)
        changes = merging.plan(project, repo, project.data_hash(), wanted.data)
        saved = _save(project, wanted, target)
        undo = f"What was here is kept: `bearingflow rollback {saved}` undoes this."

        merging.apply(project, changes)
        syncing.record_data(project, repo)
        rewritten = _write(project, wanted.settings)
        # Last, since the version may need the method's module that has just come back.
        try:
            done = [champion.promote(project, wanted.champion.number)] if wanted.champion else []
        except BearingflowError as error:
            raise BearingflowError(
                f"The data and settings are back, but the champion is not. {error}\n{undo}"
            ) from None
    removed = sum(change.content is None for change in changes)
    return [
        *done,
        f"Files in data/: {len(changes) - removed} put back, {removed} taken out.",
        f"Settings put back: {', '.join(rewritten) or 'none differed'}.",
        undo,
    ]


def _of_version(project: Project, number: str) -> State:
    version = versions.require(project, number)
    if snapshots.exists(project, tag := version.tags.get(snapshots.TAG, "")):
        return State(project.data_hash_at(tag), snapshots.settings_in(project, tag), version)
    # Git has no snapshot of a version from release 0.1.0, or of one that a teammate has not shared.
    if "data_hash" not in version.tags:
        raise BearingflowError(f"Version {number} does not say which data it was trained on.")
    with connect(project) as tracker, TemporaryDirectory() as scratch:
        file = Path(tracker.client.download_artifacts(version.run_id, "params.yaml", scratch))
        return State(version.tags["data_hash"], {file.name: file.read_bytes()}, version)


def _saved(project: Project, name: str) -> State:
    if not snapshots.exists(project, tag := PREFIX + name.removeprefix(PREFIX)):
        raise BearingflowError(
            f"{name!r} is neither a version's number nor what a rollback saved. "
            f'`git tag -n --list "{PREFIX}saved-*"` lists those.'
        )
    version = None
    match snapshots.message_of(project, tag).partition(f"\n{CHAMPION}")[2].split():
        case [number, run_id] if found := versions.find(project, number):
            version = found if found.run_id == run_id else None
    return State(project.data_hash_at(tag), snapshots.settings_in(project, tag), version)


def _save(project: Project, wanted: State, target: str) -> str:
    message = f"Before the rollback to {target}\n"
    if present := versions.find(project):
        message += f"\n{CHAMPION} {present.number} {present.run_id}\n"
    return snapshots.save(project, wanted.settings, message).removeprefix(PREFIX)


def _write(project: Project, settings: Mapping[str, bytes]) -> list[str]:
    """Returns the names of the files that differed."""
    differing = []
    for name, content in settings.items():
        if not (file := project.root / name).exists() or file.read_bytes() != content:
            with replacing(file) as draft:
                draft.write_bytes(content)
            differing.append(name)
    return differing
