"""From `data/` to a corpus on disk, reading only the recordings that changed."""

import json
from dataclasses import replace
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np

from bearingflow.bearings import FaultOrders
from bearingflow.data.copies import LANDMARK, Landmarks
from bearingflow.data.corpus import Corpus, Entry, SignalFolder, enter, mark_shared
from bearingflow.data.recordings import Recordings, load
from bearingflow.data.selection import fold
from bearingflow.errors import BearingflowError, collecting, refuse
from bearingflow.files import read_json, read_versioned, replacing, write_json
from bearingflow.models.experiment import steps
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
    recipe = _digest([rate, settings.data.encoding, code, _own_bearings(project)])

    read: dict[str, list[Entry]] = {}
    problems: list[str] = []
    for row in track(recordings.rows, "Reading"):
        key = _digest([recipe, row, _state(recordings.folder / row["path"])])
        if key in before and all(entry.digest in signals for entry in before[key]):
            label = row.get(fold(recordings.label), "")
            read[key] = [replace(entry, label=label) for entry in before[key]]
        else:
            with collecting(problems):
                read[key] = enter(recordings.read(row), rate, signals)
    files = {key: list(map(vars, channels)) for key, channels in read.items()}
    write_json(index, {"format": FORMAT, "files": files})

    landmarks = _cached_landmarks(project.local / "landmarks.npz", code)
    entries = mark_shared([entry for each in read.values() for entry in each], signals, landmarks)
    landmarks = {entry.digest: landmarks[entry.digest] for entry in entries}
    _cache_landmarks(project.local / "landmarks.npz", code, landmarks)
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


def _digest(facts: list[Any]) -> str:
    return sha256(json.dumps(facts).encode()).hexdigest()


def _state(file: Path) -> list[int]:
    """What changes when a file is overwritten.

    A copy can keep the time of modification, and on Windows `st_ctime` is that of creation.
    """
    stat = file.stat()
    return [stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns]


def _own_bearings(project: Project) -> list[str]:
    """The project's own designations, from which entries take their fault orders."""
    tables = (folder / "bearings.csv" for folder in (project.data, project.root))
    return [sha256(table.read_bytes()).hexdigest() for table in tables if table.is_file()]


def _entry(fields: dict[str, Any]) -> Entry:
    """JSON has turned each tuple into a list."""
    tuples = {name: tuple(value) for name, value in fields.items() if isinstance(value, list)}
    entry = Entry(**fields | tuples)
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


def _cache_landmarks(file: Path, code: str, landmarks: dict[str, Landmarks]) -> None:
    with replacing(file) as draft, draft.open("wb") as stream:
        np.savez(
            stream,
            format=FORMAT,
            code=code,
            digests=list(landmarks),
            ends=np.cumsum([len(each) for each in landmarks.values()], dtype=np.int64),
            landmarks=np.concatenate([np.zeros(0, LANDMARK), *landmarks.values()]),
        )
