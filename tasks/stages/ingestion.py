"""From `data/` to a corpus on disk, reading only the recordings that changed."""

import json
from dataclasses import asdict, replace
from hashlib import sha256
from typing import Any

from bearingflow.bearings import FaultOrders
from bearingflow.data.corpus import Corpus, Entry, SignalFolder, enter
from bearingflow.data.recordings import Recordings, load
from bearingflow.data.selection import fold
from bearingflow.errors import BearingflowError, collecting, refuse
from bearingflow.files import read_json, write_json
from bearingflow.models.experiment import steps
from bearingflow.progress import track
from bearingflow.settings import Settings
from bearingflow.tasks.project.folder import Project

FORMAT = 1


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
    before = read_json(index) if index.exists() else {}
    recipe = [rate, settings.data.encoding, (project.root / "code.lock").read_text()]

    entries: dict[str, Entry] = {}
    problems: list[str] = []
    for row in track(recordings.rows, "Reading"):
        # Unlike the time of modification, that of the last change cannot be set back by a copy.
        stat = (recordings.folder / row["path"]).stat()
        key = sha256(json.dumps([recipe, row, stat.st_size, stat.st_ctime_ns]).encode()).hexdigest()
        if key in before and before[key]["digest"] in signals:
            entries[key] = replace(_entry(before[key]), label=row.get(fold(recordings.label), ""))
        else:
            with collecting(problems):
                entries[key] = enter(recordings.read(row), rate, signals)
    stored = {key: asdict(entry) for key, entry in entries.items()}
    write_json(index, stored)
    if problems and entries:
        with collecting(problems):  # what `segment` would find next belongs in the same list
            steps.check(list(entries.values()), rate, settings)
    refuse(problems)

    for digest in set(signals) - {entry.digest for entry in entries.values()}:
        del signals[digest]
    corpus = {"format": FORMAT, "rate": float(rate), "entries": list(stored.values())}
    write_json(project.artifacts / "corpus.json", corpus)


def ingested(project: Project) -> Corpus:
    """What `ingest` wrote."""
    stored = read_json(project.artifacts / "corpus.json")
    entries = [_entry(fields) for fields in stored["entries"]]
    return Corpus(stored["rate"], entries, SignalFolder(project.artifacts / "signals"))


def _entry(fields: dict[str, Any]) -> Entry:
    orders = FaultOrders(*fields["orders"]) if fields["orders"] else None
    return replace(Entry(**fields), orders=orders, warnings=tuple(fields["warnings"]))
