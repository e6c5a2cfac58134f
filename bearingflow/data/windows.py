"""Cutting stretches of signal into windows, and turning those into features."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from hashlib import sha256
from math import ceil
from pathlib import Path
from typing import Any, NamedTuple, Protocol, Self

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from bearingflow.bearings import FaultOrders
from bearingflow.data.corpus import Corpus, SignalFolder
from bearingflow.data.splits import Stretch
from bearingflow.errors import BearingflowError
from bearingflow.files import check_format
from bearingflow.parallel import cluster_in_use, spread
from bearingflow.progress import track
from bearingflow.settings import WindowSettings
from bearingflow.signals.preprocessing import Floats
from bearingflow.signals.window_evidence import true_rpm

FORMAT = 1
FEWEST = 200  # windows that a role should have before they stop overlapping
CLOSEST = 8  # windows overlap by themselves until the hop is this part of their length
BLOCK = 2**19  # samples transformed at a time, which keeps the work in the processor's cache

COLUMNS = {
    "recording": np.int64,
    "path": np.str_,
    "digest": np.str_,
    "start": np.float64,
    "stop": np.float64,
    "role": np.str_,
    "label": np.str_,
}


class Features(Protocol):
    def __call__(
        self, windows: Floats, *, rate: float, rpm: float | None, orders: FaultOrders | None
    ) -> Floats: ...


class KnownFeatures(NamedTuple):
    """Stretches' features by key: those of one method from `before`, and those `used` now."""

    before: Mapping[str, Floats]
    used: dict[str, Floats]


@dataclass(frozen=True, eq=False)
class Windows:
    """A row of `table` and of `X` for each window of `length` samples at `rate`.

    `start` and `stop` are in seconds, and `recording` numbers the recordings.
    """

    table: pd.DataFrame
    X: Floats
    rate: float
    length: int

    def where(self, role: str) -> Self:
        """The windows of one role, which lie together and so need no copy."""
        found = np.flatnonzero(self.table["role"] == role)
        rows = slice(found[0], found[-1] + 1) if len(found) else slice(0)
        return type(self)(self.table.iloc[rows], self.X[rows], self.rate, self.length)

    def overlapping(self) -> list[str]:
        """The roles in which some windows share samples."""
        before = self.table.groupby(["role", "recording"])["stop"].shift()
        return list(self.table["role"][self.table["start"] < before].unique())

    def save(self, file: Path) -> None:
        columns: dict[str, Any] = {
            name: np.array(self.table[name].tolist(), kind) for name, kind in COLUMNS.items()
        }
        scalars: dict[str, Any] = {"format": FORMAT, "rate": self.rate, "length": self.length}
        np.savez(file, allow_pickle=False, X=self.X, **scalars, **columns)

    @classmethod
    def load(cls, file: Path) -> Self:
        with np.load(file) as stored:
            check_format(int(stored["format"]), FORMAT, file)
            table = pd.DataFrame({name: stored[name] for name in COLUMNS})
            return cls(table, stored["X"], float(stored["rate"]), int(stored["length"]))


def featurise(
    samples: Floats,
    starts: NDArray[np.int64],
    features: Features,
    *,
    length: int,
    rate: float,
    rpm: float | None,
    orders: FaultOrders | None,
) -> Floats:
    """The features of the windows of one recording that begin at `starts`."""
    frames = sliding_window_view(samples, length)
    blocks = np.array_split(starts, min(len(starts), ceil(len(starts) * length / BLOCK)))
    return np.concatenate([features(frames[b], rate=rate, rpm=rpm, orders=orders) for b in blocks])


def _starts(
    stretch: Stretch, length: int, settings: WindowSettings, fewest: int
) -> NDArray[np.int64]:
    last = stretch.stop - length
    room = last - stretch.start
    if settings.hop or (not settings.count and room // length + 1 >= fewest):
        return np.arange(stretch.start, last + 1, settings.hop or length)
    count = min(fewest, room * CLOSEST // length + 1)
    if settings.count:
        count = max(1, round(settings.count * (stretch.stop - stretch.start) / stretch.entry.size))
    if count > room + 1:
        raise BearingflowError(
            f"{stretch.entry.path}: windows.count asks for {count} {stretch.role} windows of "
            f"{length} samples, and only {room + 1} fit."
        )
    return np.linspace(stretch.start, last, count).astype(np.int64)


def _key(stretch: Stretch, starts: NDArray[np.int64], rate: float, length: int) -> str:
    """A hash of all that a stretch's features depend on, besides the method."""
    entry = stretch.entry
    facts = [entry.digest, entry.rpm, entry.rpm_range, entry.orders, *stretch[1:3], rate, length]
    return sha256(repr(facts).encode() + starts.tobytes()).hexdigest()[:32]


def _features_of(
    features: Features,
    rate: float,
    length: int,
    uses_speed: bool,
    job: tuple[Stretch, NDArray[np.int64], Mapping[str, Floats]],
) -> Floats:
    (entry, start, stop, _), starts, signals = job
    samples = signals[entry.digest]
    rpm = true_rpm(samples[start:stop], rate, entry) if uses_speed else entry.rpm
    return featurise(
        samples, starts, features, length=length, rate=rate, rpm=rpm, orders=entry.orders
    )


def _within_reach(corpus: Corpus, stretch: Stretch) -> Mapping[str, Floats]:
    """A worker on this machine reads a stored signal itself. Any other is sent its samples."""
    if isinstance(corpus.signals, SignalFolder) and not cluster_in_use():
        return corpus.signals
    return {stretch.entry.digest: corpus.signals[stretch.entry.digest]}


def cut(
    corpus: Corpus,
    stretches: Sequence[Stretch],
    features: Features,
    length: int,
    settings: WindowSettings,
    *,
    uses_speed: bool = False,
    known: KnownFeatures | None = None,
) -> Windows:
    """Windows that each lie inside one stretch, with a few recordings in memory at a time.

    With `uses_speed`, the features get the speed that each stretch shows by itself, so that no
    test sample bears on another role's windows.
    """
    stretches = sorted(stretches, key=lambda stretch: stretch.role)
    in_role = Counter(stretch.role for stretch in stretches)
    starts = [_starts(s, length, settings, ceil(FEWEST / in_role[s.role])) for s in stretches]
    counts = np.array([len(each) for each in starts], dtype=np.int64)
    X = np.empty((0, 0), dtype=np.float32)
    known = known or KnownFeatures({}, {})
    keys = [_key(*each, corpus.rate, length) for each in zip(stretches, starts, strict=True)]
    lacking = [number for number, key in enumerate(keys) if key not in known.before]
    jobs = ((stretches[n], starts[n], _within_reach(corpus, stretches[n])) for n in lacking)
    work = partial(_features_of, features, corpus.rate, length, uses_speed)
    computed = spread(work, jobs, len(lacking), portable=True)
    for key, end in track(zip(keys, np.cumsum(counts), strict=True), "Cutting windows", len(keys)):
        block = known.before[key] if key in known.before else next(computed)
        if not len(X):
            X = np.empty((counts.sum(), *block.shape[1:]), dtype=np.float32)
        X[end - len(block) : end] = block
        known.used[key] = X[end - len(block) : end]
    next(computed, None)  # lets the workers go
    return Windows(_table(stretches, starts, corpus.rate, length), X, corpus.rate, length)


def _table(
    stretches: Sequence[Stretch], starts: Sequence[NDArray[np.int64]], rate: float, length: int
) -> pd.DataFrame:
    rows = [(s.entry.path, s.entry.digest, s.role, s.entry.label) for s in stretches]
    facts = pd.DataFrame(rows, columns=["path", "digest", "role", "label"], dtype=str)
    owners = np.repeat(np.arange(len(rows)), list(map(len, starts)))
    first = np.concatenate(starts) if starts else np.empty(0)
    columns = {name: cells.array.take(owners) for name, cells in facts.items()}
    columns["recording"] = pd.factorize(facts["digest"])[0][owners]
    columns |= {"start": first / rate, "stop": (first + length) / rate}
    return pd.DataFrame({name: columns[name] for name in COLUMNS})
