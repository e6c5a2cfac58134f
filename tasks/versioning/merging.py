"""Bringing a teammate's changes into `data/` beside one's own. DVC would only overwrite."""

import shutil
from collections.abc import Iterable, Mapping
from contextlib import suppress
from hashlib import file_digest
from pathlib import Path
from typing import NamedTuple, TypeVar

import pandas as pd

from bearingflow.data.recordings import TABLE
from bearingflow.data.selection import fold
from bearingflow.data.tables.nameplate import Row
from bearingflow.data.tables.rows import read_table
from bearingflow.data.tables.spreadsheet import write_csv
from bearingflow.errors import BearingflowError, collecting, refuse
from bearingflow.files import replacing
from bearingflow.tasks.project.folder import Project
from bearingflow.tasks.versioning.dvc_repository import Repository

T = TypeVar("T")


class Change(NamedTuple):
    """`file` becomes a copy of a cached file or a merged table, or is removed."""

    file: Path
    content: Path | pd.DataFrame | None


def plan(project: Project, repo: Repository, base: str, theirs: str) -> list[Change]:
    """What `data/` lacks of the changes from `base` to `theirs`. A conflict changes nothing."""
    before, after = repo.listing(base), repo.listing(theirs)
    names = [name for name in before | after if before.get(name) != after.get(name)]
    repo.fetch([after[name] for name in names if name in after])
    changes, conflicts = [], list[str]()
    # The table goes last, so that it never lists a file that has yet to come.
    for name in sorted(names, key=lambda name: name.lower() == TABLE):
        file, was, wanted = project.data / name, before.get(name), after.get(name)
        if not file.resolve().parent.is_relative_to(project.data.resolve()):
            raise BearingflowError(f"The incoming data.dvc lists {name}, which is outside data/.")
        if (ours := _md5(file)) == wanted:
            continue
        if ours == was:
            changes.append(Change(file, repo.cached(wanted) if wanted else None))
        elif name.lower() == TABLE and ours and was and wanted:
            repo.fetch([was])
            tables = repo.cached(was), file, repo.cached(wanted)
            with collecting(conflicts):
                changes.append(
                    Change(file, merge_tables(*tables, project.settings().data.encoding))
                )
        else:
            conflicts.append(f"data/{name} was changed both here and by a teammate.")
    refuse([f"{conflict} Agree on one version, and put it in data/." for conflict in conflicts])
    return changes


def apply(project: Project, changes: Iterable[Change]) -> None:
    """Each file is replaced whole, and only where DVC's cache holds what it replaces."""
    for file, content in changes:
        if content is None:
            file.unlink()
            with suppress(OSError):  # unless more is in it
                file.parent.rmdir()
        elif isinstance(content, Path):
            with replacing(file) as draft:
                shutil.copyfile(content, draft)
        else:
            write_csv(content, file, encoding=project.settings().data.encoding)


def merge_tables(base: Path, ours: Path, theirs: Path, encoding: str) -> pd.DataFrame:
    """Both sides' changes to a table of recordings, cell by cell."""
    tables = [_rows(file, encoding) for file in (base, ours, theirs)]
    merged, conflicts = list[Row](), list[str]()
    for key in {**tables[1], **tables[2]}:
        was, mine, other = (table.get(key) for table in tables)
        with collecting(conflicts):
            if mine and other:
                merged.append({name: _cell(name, was or {}, mine, other) for name in mine | other})
            elif _choose(_filled(was), _filled(mine), _filled(other), f"row of {key[0]}"):
                merged.append(mine or other or {})
    refuse(conflicts)
    return pd.DataFrame(merged).fillna("")


def _rows(file: Path, encoding: str) -> Mapping[tuple[str, str], Row]:
    rows, _ = read_table(file, encoding)
    return {(row["path"], fold(row.get("channel", ""))): row for row in rows.values()}


def _cell(name: str, base: Row, ours: Row, theirs: Row) -> str:
    was, mine, other = (row.get(name, "") for row in (base, ours, theirs))
    return _choose(was, mine, other, f"{name} of {ours['path']}")


def _filled(row: Row | None) -> Row:
    """A column that was added to the table has not changed the rows that leave it empty."""
    return {name: cell for name, cell in (row or {}).items() if cell}


def _choose(base: T, ours: T, theirs: T, what: str) -> T:
    if ours == base:
        return theirs
    if theirs not in (base, ours):
        raise BearingflowError(f"data/{TABLE}: the {what} was changed both here and by a teammate.")
    return ours


def _md5(file: Path) -> str | None:
    if not file.exists():
        return None
    with file.open("rb") as stream:
        return file_digest(stream, "md5").hexdigest()
