"""Checked recordings at one rate, whose samples need not all fit in memory."""

from collections.abc import Iterable, Iterator, Mapping, MutableMapping, Sequence
from dataclasses import dataclass, replace
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bearingflow.bearings import FaultOrders
from bearingflow.data.copies import Landmarks, landmarks, shared_stretches
from bearingflow.data.recording import Recording
from bearingflow.data.recordings import Recordings
from bearingflow.errors import collecting, refuse
from bearingflow.files import replacing
from bearingflow.progress import track
from bearingflow.signals.preprocessing import Floats, standardise


@dataclass(frozen=True)
class Entry:
    """One channel of a prepared recording, whose `size` samples are stored under `digest`.

    `channel` names it where the recording has several. `likeness` is a hash of its first samples
    that ignores the gain, by which later runs know it. `shared` names the stretches of signal
    that other entries of the same corpus hold too.
    """

    path: str
    label: str
    columns: dict[str, str]
    size: int
    digest: str
    likeness: str
    rpm: float | None
    orders: FaultOrders | None
    warnings: tuple[str, ...] = ()
    rpm_range: tuple[float, float] | None = None
    channel: str = ""
    shared: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return f"{self.path} ({self.channel})" if self.channel else self.path


@dataclass(frozen=True)
class Corpus:
    rate: float
    entries: Sequence[Entry]
    signals: Mapping[str, Floats]


class SignalFolder(MutableMapping[str, Floats]):
    """Signals on disk, one file for each digest."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def __getitem__(self, digest: str) -> Floats:
        return np.asarray(np.load(self.folder / f"{digest}.npy"))

    def __setitem__(self, digest: str, samples: Floats) -> None:
        with replacing(self.folder / f"{digest}.npy") as draft, draft.open("wb") as file:
            np.save(file, samples)

    def __delitem__(self, digest: str) -> None:
        (self.folder / f"{digest}.npy").unlink()

    def __contains__(self, digest: object) -> bool:
        return (self.folder / f"{digest}.npy").exists()

    def __iter__(self) -> Iterator[str]:
        return (file.stem for file in self.folder.glob("*.npy"))

    def __len__(self) -> int:
        return sum(1 for _ in self)


def _hash(values: NDArray[Any]) -> str:
    return sha256(values.tobytes()).hexdigest()[:32]


def enter(recording: Recording, rate: float, signals: MutableMapping[str, Floats]) -> list[Entry]:
    """Prepare each channel of a recording, and store its samples in `signals`.

    A faulty channel is left out with a warning, as long as another one is usable.
    """
    several = bool(recording.other_channels)
    usable: list[Recording] = []
    faults: list[str] = []
    for channel in recording.channels:
        name = f"{recording.path} ({channel.channel})" if several else recording.path
        with collecting(faults):
            usable.append(replace(channel, path=name).prepared(rate))
    if not usable:
        refuse(faults)
    entries: list[Entry] = []
    left_out = tuple(f"A channel is left out. {fault}" for fault in faults)
    for ready in usable:
        digest = _hash(ready.samples)
        if digest not in signals:
            signals[digest] = ready.samples
        entry = Entry(
            path=recording.path,
            label=recording.label,
            columns=dict(recording.columns),
            size=len(ready.samples),
            digest=digest,
            likeness=_likeness(ready.samples) or digest,
            rpm=ready.rpm,
            orders=ready.orders,
            warnings=ready.warnings + (() if entries else left_out),
            rpm_range=ready.rpm_range,
            channel=ready.channel if several else "",
        )
        entries.append(entry)
    return entries


def _likeness(samples: Floats) -> str | None:
    """Registered models store this hash, so its definition is part of their format."""
    opening = np.rint(standardise(samples[:512]) * 256).astype(np.int16)
    # Different recordings may well open with the same silence.
    return _hash(opening) if len(np.unique(opening)) > 32 else None


def mark_shared(
    entries: Sequence[Entry],
    signals: Mapping[str, Floats],
    known: dict[str, Landmarks] | None = None,
) -> list[Entry]:
    """The entries with `shared` filled in. `known` keeps each digest's landmarks for next time."""
    known = {} if known is None else known
    digests = dict.fromkeys(entry.digest for entry in entries)
    known.update({digest: landmarks(signals[digest]) for digest in digests if digest not in known})
    shared = shared_stretches({digest: known[digest] for digest in digests}, signals)
    return [replace(entry, shared=shared.get(entry.digest, ())) for entry in entries]


def entries_of(
    recordings: Iterable[Recording], rate: float, signals: MutableMapping[str, Floats]
) -> list[Entry]:
    """Enter every recording, and report every problem."""
    entries: list[Entry] = []
    problems: list[str] = []
    if isinstance(recordings, Recordings):
        for row in track(recordings.rows, "Reading"):
            with collecting(problems):
                entries += enter(recordings.read(row), rate, signals)
    else:
        for recording in recordings:
            with collecting(problems):
                entries += enter(recording, rate, signals)
    refuse(problems)
    return entries


def prepare(
    recordings: Iterable[Recording], rate: float, signals: MutableMapping[str, Floats] | None = None
) -> Corpus:
    """Prepare every recording, in memory unless `signals` is given."""
    signals = {} if signals is None else signals
    return Corpus(rate, mark_shared(entries_of(recordings, rate, signals), signals), signals)
