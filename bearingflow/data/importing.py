"""Bringing a folder of recordings into a project, with its table or a draft of one."""

import shutil
from collections import defaultdict
from collections.abc import Sequence
from itertools import chain
from pathlib import Path, PurePosixPath

import pandas as pd

from bearingflow.bearings.own import BEARINGS
from bearingflow.data.channels import choose, named
from bearingflow.data.recordings import TABLE, load, recognise, table_in
from bearingflow.data.tables.nameplate import Row
from bearingflow.data.tables.patterns import match
from bearingflow.data.tables.spreadsheet import write_csv
from bearingflow.datasets.catalogue import table_of
from bearingflow.errors import BearingflowError, refuse
from bearingflow.progress import track
from bearingflow.readers import READERS, channels, files_in, others_in, split_files, why_not
from bearingflow.text import ENCODING

_DRAFTED = ("path", "label", "rate", "channel", "rpm", "bearing")
_NAMED = 3


def import_folder(
    origin: Path,
    data: Path,
    *,
    pattern: str | None = None,
    common: Row | None = None,
    encoding: str = ENCODING,
) -> list[str]:
    """Copy recordings into the new folder `data`, and return what is left to fill in.

    `origin` is a table, a folder with one, or a folder for which one is drafted. `pattern` and
    then `common` fill its empty cells. Whatever is left out is named.
    """
    if data.exists() and any(data.iterdir()):
        raise BearingflowError(f"{data} is not empty.")
    common = common or {}
    notes: list[str] = []
    if table_in(origin):
        listed = load(origin, encoding=encoding)
        folder, rows = listed.folder, listed.rows
        for row in rows:
            found = common | ((pattern and match(pattern, row["path"])) or {})
            row.update({name: text for name, text in found.items() if not row.get(name)})
        notes = _unlisted(origin, rows) if origin.is_dir() else []
    else:
        folder = origin
        rows, notes = _draft(origin, pattern, common, encoding)
    places = _places(folder, [row["path"] for row in rows])
    table = pd.DataFrame([{**row, "path": places[row["path"]]} for row in rows]).fillna("")
    data.mkdir(parents=True, exist_ok=True)
    try:
        for path, place in track(places.items(), "Copying", len(places)):
            (data / place).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(folder / path, data / place)
        if (folder / BEARINGS).is_file():
            shutil.copyfile(folder / BEARINGS, data / BEARINGS)
        # Beside signals in another encoding, the table needs its byte-order mark.
        write_csv(table, data / TABLE, encoding="utf-8" if encoding == ENCODING else "utf-8-sig")
    except (OSError, UnicodeError) as error:
        shutil.rmtree(data)
        raise BearingflowError(f"Cannot copy {origin} to {data}: {error}") from None
    notes += _gaps(rows)
    return [f"The table is {data.name}/{TABLE}.", *notes] if notes else []


def _places(folder: Path, paths: Sequence[str]) -> dict[str, str]:
    """Where each file goes. One from outside `folder` keeps enough of its path to stay apart."""
    places = {path: path for path in paths if PurePosixPath(path).parts[0] not in ("/", "//", "..")}
    taken = {place.casefold() for place in places.values()} | {TABLE}
    for path in paths:
        if path not in places:
            parts = (*(folder / path).parent.resolve().parts[1:], PurePosixPath(path).name)
            ends = ("/".join(parts[-size:]) for size in range(min(2, len(parts)), len(parts) + 1))
            spare = f"{len(places)}/{parts[-1]}"
            places[path] = next((end for end in ends if end.casefold() not in taken), spare)
            taken.add(places[path].casefold())
    return places


def _draft(
    folder: Path, pattern: str | None, common: Row, encoding: str
) -> tuple[list[Row], list[str]]:
    """A row for each file that can be read, and sentences on the others and on open questions."""
    paths = [file.relative_to(folder).as_posix() for file in files_in(folder)]
    unknown = _unknown(folder)
    if not paths:
        known = f"These are read: {', '.join(READERS)}."
        raise BearingflowError(" ".join([f"{folder}: holds no recording.", *(unknown or [known])]))
    matches = {path: match(pattern, path) if pattern else {} for path in paths}
    others = [path for path, found in matches.items() if found is None]
    if others == paths:
        raise BearingflowError(
            f"No file in {folder} matches the pattern {pattern!r}. It holds {_some(paths)}."
        )
    rows, unread, questions = [], [], defaultdict(list)
    for path, found in track(matches.items(), "Reading", len(matches)):
        if found is None:
            continue
        try:
            row, asked = _row(folder, path, common | found, encoding)
        except BearingflowError as error:
            unread.append(str(error))
            continue
        rows.append(row)
        for question in asked:
            questions[question].append(path)
    if not rows:
        refuse(unread + unknown)
    notes = [f"Left out {problem}" for problem in unread] + unknown
    if others:
        notes.append(f"Left out, as the pattern does not match: {_some(others)}.")
    return rows, notes + [f"{question}: {_some(files)}." for question, files in questions.items()]


def _unknown(folder: Path) -> list[str]:
    """A sentence for each reason why some of the folder's files cannot be read at all."""
    paths = defaultdict(list)
    for file in others_in(folder):
        paths[why_not(file)].append(file.relative_to(folder).as_posix())
    return [f"Left out {_some(files)}: {reason}" for reason, files in paths.items()]


def _unlisted(folder: Path, rows: Sequence[Row]) -> list[str]:
    listed = {folder / row["path"] for row in rows}
    files = [file for file in chain(*split_files(folder)) if file not in listed]
    paths = [file.relative_to(folder).as_posix() for file in files]
    return [f"Left out, as the table does not list them: {_some(paths)}."] if paths else []


def _row(folder: Path, path: str, found: Row, encoding: str) -> tuple[Row, list[str]]:
    """What the user, the catalogue and the file say, in that order, and what none does."""
    row = dict.fromkeys(_DRAFTED, "") | {"path": path}
    if entry := recognise(folder / path):
        return row | table_of([(path, entry)])[0] | found, []
    row |= found
    held = channels(folder / path, encoding=encoding)
    asked = []
    try:
        candidates = [*held, *held[0].speeds]
        tacho = named(candidates, row["tacho"]) if row.get("tacho") else None
        held, _ = choose(held, row["channel"], tacho)
    except BearingflowError:
        asked.append(f"Fill in channel, one of {_some([channel.name for channel in held], 8)}")
    for name, values in (
        ("rate", {channel.timing.rate for channel in held}),
        ("rpm", {channel.rpm for channel in held}),
    ):
        if len(values) == 1 and (value := values.pop()):
            row[name] = row[name] or f"{value:.10g}"
    if not row["rate"] and not all(channel.timing.rate for channel in held):
        asked.append(f"Fill in rate, in Hz, where the file {_why(held[0].timing.doubt)}")
    return row, asked


def _why(doubt: str) -> str:
    return doubt.rstrip(".") if doubt.startswith("states") else f"leaves it open ({doubt})"


def _gaps(rows: Sequence[Row]) -> list[str]:
    """Sentences on the empty cells that stop nothing but weaken the model."""
    notes = []
    unlabelled = [row["path"] for row in rows if not row.get("label")]
    if len(unlabelled) == len(rows):
        notes.append("Fill in label: no recording has one, and training needs some.")
    elif unlabelled:
        notes.append(
            f"Without a label, and so the target unless you name one: {_some(unlabelled)}."
        )
    for name, other in (("rpm", "rpm"), ("bearing", "bpfo")):
        if lacking := [row["path"] for row in rows if not row.get(name) and not row.get(other)]:
            notes.append(
                f"Fill in {name} if you can, to use the fault frequencies: {_some(lacking)}."
            )
    return notes


def _some(names: Sequence[str], shown: int = _NAMED) -> str:
    more = f" and {len(names) - shown:,} more" if len(names) > shown else ""
    return ", ".join(names[:shown]) + more
