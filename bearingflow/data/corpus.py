"""Checked recordings at one rate, whose samples need not all fit in memory."""

from collections.abc import Iterable, Iterator, Mapping, MutableMapping, Sequence
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bearingflow.bearings import FaultOrders
from bearingflow.data.recording import Recording
from bearingflow.data.recordings import Recordings
from bearingflow.errors import collecting, refuse
from bearingflow.files import replacing
from bearingflow.progress import track
from bearingflow.signals.preprocessing import Floats, standardise


@dataclass(frozen=True)
class Entry:
    """A prepared recording without its `size` samples, which are stored under `digest`.

    Copies share a `likeness`, even at another gain or cut short.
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


def enter(recording: Recording, rate: float, signals: MutableMapping[str, Floats]) -> Entry:
    """Prepare one recording and store its samples in `signals`."""
    ready = recording.prepared(rate)
    digest = _hash(ready.samples)
    opening = np.rint(standardise(ready.samples[:512]) * 256).astype(np.int16)
    signals[digest] = ready.samples
    return Entry(
        path=ready.path,
        label=ready.label,
        columns=dict(ready.columns),
        size=len(ready.samples),
        digest=digest,
        # Different recordings may well open with the same silence.
        likeness=_hash(opening) if len(np.unique(opening)) > 32 else digest,
        rpm=ready.rpm,
        orders=ready.orders,
        warnings=ready.warnings,
    )


def prepare(
    recordings: Iterable[Recording], rate: float, signals: MutableMapping[str, Floats] | None = None
) -> Corpus:
    """Prepare every recording, in memory unless `signals` is given. Reports every problem."""
    signals = {} if signals is None else signals
    entries: list[Entry] = []
    problems: list[str] = []
    if isinstance(recordings, Recordings):
        for row in track(recordings.rows, "Reading"):
            with collecting(problems):
                entries.append(enter(recordings.read(row), rate, signals))
    else:
        for recording in recordings:
            with collecting(problems):
                entries.append(enter(recording, rate, signals))
    refuse(problems)
    return Corpus(rate, entries, signals)
