"""The folder into which recorders drop their files. Nothing in it is ever changed."""

import time
from collections.abc import Iterator
from contextlib import suppress
from hashlib import file_digest
from pathlib import Path
from typing import NamedTuple

import psutil
from pydantic import BaseModel

from bearingflow.data.patterns import match
from bearingflow.errors import BearingflowError
from bearingflow.files import read_json, write_json
from bearingflow.readers import files_in
from bearingflow.tasks.project.folder import Project
from bearingflow.text import printable

FORMAT = 1


class Watch(BaseModel):
    """What to monitor and when to raise an alert. Paths start at the project."""

    inbox: Path = Path("inbox")
    pattern: str = "{machine}/**"
    machines: Path | None = None
    settle_seconds: float = 10
    drift_db: float = 3
    rise_db: float = 6


class Arrival(NamedTuple):
    """A complete file. `name` starts at the inbox, and `columns` are what the pattern found."""

    file: Path
    name: str
    columns: dict[str, str]
    digest: str
    modified: float


def check_pattern(pattern: str) -> None:
    match(pattern, "")
    if "{machine}" not in pattern.casefold().replace(" ", ""):
        raise BearingflowError(
            f"The pattern {pattern!r} lacks {{machine}}, as in '{{machine}}/*.wav'."
        )


def folder_of(project: Project, watch: Watch) -> Path:
    if not (folder := (project.root / watch.inbox).resolve()).is_dir():
        raise BearingflowError(f"The inbox {folder} is not a folder.")
    return folder


def arrivals(project: Project, watch: Watch) -> tuple[list[Arrival], list[str]]:
    """The complete files, oldest first, and the names of those that do not fit the pattern."""
    folder, index = folder_of(project, watch), project.local / "inbox.json"
    before = read_json(index)["digests"] if index.exists() else {}
    found, strays, digests, busy = [], [], {}, set(_being_written())
    for file in files_in(folder):
        path = file.relative_to(folder).as_posix()
        name = printable(path)  # which also mends a name that is not UTF-8
        if (columns := match(watch.pattern, path)) is None:
            strays.append(name)
            continue
        columns = {column: printable(text) for column, text in columns.items()}
        with suppress(FileNotFoundError):
            stat = file.stat()
            # A copy can set the time of modification back, but not that of the last change.
            if file in busy or time.time() - stat.st_ctime < watch.settle_seconds:
                continue
            state = f"{stat.st_size} {stat.st_ctime_ns} {name}"
            digests[state] = before.get(state) or _digest(file)
            found.append(Arrival(file, name, columns, digests[state], stat.st_mtime))
    if digests != before:
        write_json(index, {"format": FORMAT, "digests": digests})
    return sorted(found, key=lambda arrival: arrival.modified), strays


def unchanged(arrival: Arrival) -> bool:
    with suppress(FileNotFoundError):
        return arrival.file.stat().st_mtime == arrival.modified
    return False


def _digest(file: Path) -> str:
    """Nothing for a file that may not be read, which its diagnosis will then report."""
    with suppress(PermissionError), file.open("rb") as stream:
        return file_digest(stream, "sha256").hexdigest()
    return ""


def _being_written() -> Iterator[Path]:
    """A recorder on this machine may pause for longer than files take to settle."""
    for process in psutil.process_iter(["open_files"]):
        files = process.info["open_files"] or []
        yield from (Path(file.path) for file in files if getattr(file, "mode", "r") != "r")
