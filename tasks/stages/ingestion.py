"""From `data/` to a corpus on disk, reading only the recordings that changed."""

import json
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np

from bearingflow.bearings import FaultOrders
from bearingflow.bearings.own import BEARINGS
from bearingflow.data.copies import LANDMARK, Landmarks, landmarks
from bearingflow.data.corpus import Corpus, Entry, SignalFolder, enter, mark_shared
from bearingflow.data.recordings import Recordings, load
from bearingflow.data.selection import fold
from bearingflow.errors import BearingflowError, collecting, refuse
from bearingflow.files import read_json, read_versioned, replacing, write_json
from bearingflow.models.experiment import steps
from bearingflow.parallel import spread
from bearingflow.progress import track
from bearingflow.settings import Settings
from bearingflow.tasks.project.folder import Project

# Of corpus.json, and of the two caches. A cache in any other format is made anew.
FORMAT = 2


def listed(project: Project, settings: Settings) -> Recordings:
    """The project's table. A file that it lists and `data/` lacks is an error."""
    if not project.data.is_dir():
        raise BearingflowError("data/ is missing. `dvc pull` or `dvc checkout` brings it back.")
    return load(project.data, label=settings.data.label, encoding=settings.data.encoding)


def ingest(project: Project) -> None:
    """Read and check every recording, remove its mean, and resample it to the common rate."""
    settings = project.settings()
    recordings = listed(project, settings)
    rate = settings.data.rate or recordings.lowest_rate()
    signals = SignalFolder(project.artifacts / "signals")
    signals.folder.mkdir(parents=True, exist_ok=True)
    index = project.local / "ingested.json"
    before = _cached_entries(index)
    code = (project.root / "code.lock").read_text(encoding="utf-8")
    recipe = [rate, settings.data.encoding, code, _own_bearings(project)]

    keyed = {_key(recipe, recordings.folder, row): row for row in recordings.rows}
    label = fold(recordings.label)
    read = {
        key: [replace(entry, label=row.get(label, ""), columns=dict(row)) for entry in before[key]]
        for key, row in keyed.items()
        if key in before and all(entry.digest in signals for entry in before[key])
    }
    new = {key: row for key, row in keyed.items() if key not in read}
    marks, problems = _cached_landmarks(project.local / "landmarks.npz", code), []
    work = partial(_read, replace(recordings, rows=[]), rate, signals)
    results = track(spread(work, new.values(), len(new)), "Reading", len(new))
    for key, (its_entries, its_marks, its_problems) in zip(new, results, strict=True):
        read[key] = its_entries
        marks |= its_marks
        problems += its_problems
    files = {key: list(map(vars, channels)) for key, channels in read.items() if channels}
    write_json(index, {"format": FORMAT, "files": files})

    entries = mark_shared([entry for key in keyed for entry in read[key]], signals, marks)
    marks = {entry.digest: marks[entry.digest] for entry in entries}
    _cache_landmarks(project.local / "landmarks.npz", code, marks)
    if problems and entries:
        with collecting(problems):  # what `segment` would find next belongs in the same list
            steps.check(entries, rate, settings)
    refuse(problems)

    for digest in set(signals) - {entry.digest for entry in entries}:
        del signals[digest]
    corpus = {"format": FORMAT, "rate": float(rate), "entries": list(map(vars, entries))}
    write_json(project.artifacts / "corpus.json", corpus)


def ingested(project: Project) -> Corpus:
    """What `ingest` wrote."""
    stored = read_versioned(project.artifacts / "corpus.json", FORMAT)
    entries = [_entry(fields) for fields in stored["entries"]]
    return Corpus(stored["rate"], entries, SignalFolder(project.artifacts / "signals"))


def _read(
    recordings: Recordings, rate: float, signals: SignalFolder, row: Mapping[str, str]
) -> tuple[list[Entry], dict[str, Landmarks], list[str]]:
    """One row's entries and their landmarks, or its problems. This may run in another process."""
    entries: list[Entry] = []
    problems: list[str] = []
    with collecting(problems):
        entries = enter(recordings.read(row), rate, signals)
    return entries, {e.digest: landmarks(signals[e.digest]) for e in entries}, problems


def _key(recipe: list[Any], folder: Path, row: Mapping[str, str]) -> str:
    """A hash of all that a row's entries depend on. A new column's empty cells do not count."""
    stat = (folder / row["path"]).stat()
    # A copy can keep the time of modification, and on Windows `st_ctime` is that of creation.
    state = [stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns]
    cells = {name: cell for name, cell in row.items() if cell}
    return sha256(json.dumps([recipe, cells, state], sort_keys=True).encode()).hexdigest()


def _own_bearings(project: Project) -> list[tuple[str, str]]:
    """The project's own designations, from which entries take their fault orders."""
    tables = [project.root / BEARINGS, *sorted(project.data.rglob(BEARINGS))]
    return [(str(t), sha256(t.read_bytes()).hexdigest()) for t in tables if t.is_file()]


def _entry(fields: dict[str, Any]) -> Entry:
    """JSON has turned each tuple into a list."""
    fields = {name: tuple(v) if isinstance(v, list) else v for name, v in fields.items()}
    entry = Entry(**fields)
    return replace(entry, orders=entry.orders and FaultOrders(*entry.orders))


def _cached_entries(file: Path) -> dict[str, list[Entry]]:
    stored = read_json(file) if file.exists() else {}
    if stored.get("format") != FORMAT:
        return {}
    return {key: list(map(_entry, channels)) for key, channels in stored["files"].items()}


def _cached_landmarks(file: Path, code: str) -> dict[str, Landmarks]:
    if not file.exists():
        return {}
    with np.load(file) as stored:
        if stored["format"] != FORMAT or stored["code"] != code:
            return {}
        each = np.split(stored["landmarks"], stored["ends"])[:-1]
        return dict(zip(stored["digests"].tolist(), each, strict=True))


def _cache_landmarks(file: Path, code: str, marks: dict[str, Landmarks]) -> None:
    with replacing(file) as draft, draft.open("wb") as stream:
        np.savez(
            stream,
            format=FORMAT,
            code=code,
            digests=list(marks),
            ends=np.cumsum([len(each) for each in marks.values()], dtype=np.int64),
            landmarks=np.concatenate([np.zeros(0, LANDMARK), *marks.values()]),
        )
