"""What is stored with a model version, so that it can be judged when its data is long gone."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
import pandas as pd

from bearingflow.bearings import FaultOrders
from bearingflow.data.corpus import Corpus, Entry
from bearingflow.data.selection import fold
from bearingflow.errors import BearingflowError
from bearingflow.files import check_format
from bearingflow.signals import drift
from bearingflow.signals.preprocessing import Floats

if TYPE_CHECKING:
    from bearingflow.models.experiment.outcome import Outcome

FORMAT = 1
FILE = "dossier.npz"
MOST_SAMPLES = 2**21  # 8 MB, unless one window for each class takes more
CLIP_SECONDS = 4  # a later model's window may be longer than this one's
MOST_PROFILES = 256

Span = tuple[float, float]


class Known(NamedTuple):
    """A recording of the project. `trained` is the stretch, in seconds, that shaped the model."""

    path: str
    channel: str
    likeness: str
    seconds: float
    label: str
    trained: Span | None
    scored: bool


class Clip(NamedTuple):
    """Held-out samples from `start` seconds into a recording, which has the row `columns`."""

    recording: Known
    start: float
    samples: Floats
    rpm: float | None
    orders: FaultOrders | None
    columns: Mapping[str, str]


@dataclass(frozen=True, eq=False)
class HoldoutSet:
    """A model's task, the labels as they were, its held-out signal and its training spectra.

    The clips come from the `side` "target" or, where that has no labels, "source". `selection` is
    that side's. `machines` are those that the model is meant for.
    """

    rate: float
    label: str
    side: str
    selection: Mapping[str, list[Any]]
    machines: Sequence[str]
    recordings: Sequence[Known]
    clips: Sequence[Clip]
    profiles: Floats

    @cached_property
    def _index(self) -> dict[object, Known]:
        # Of two copies of a recording, the one in use comes last and wins.
        ordered = sorted(self.recordings, key=lambda known: bool(known.trained or known.scored))
        return {key: k for k in ordered for key in (k.likeness, (k.path, k.channel))}

    def find(self, recording: Known, rate: float) -> Known | None:
        """Another dossier's recording: by its signal or, as that depends on `rate`, by its name."""
        if rate == self.rate:
            return self._index.get(recording.likeness)
        named = self._index.get((recording.path, recording.channel))
        return named if named and abs(named.seconds / recording.seconds - 1) < 0.01 else None

    def save(self, file: Path) -> None:
        facts = {name: getattr(self, name) for name in self.__dataclass_fields__}
        facts["clips"] = [(known, at, None, *rest) for known, at, _, *rest in self.clips]
        arrays = {f"clip{number}": clip.samples for number, clip in enumerate(self.clips)}
        arrays["profiles"] = facts.pop("profiles")
        text = np.bytes_(json.dumps(facts, default=str))
        np.savez(file, allow_pickle=False, format=FORMAT, facts=text, **arrays)

    @classmethod
    def load(cls, file: Path) -> Self:
        with np.load(file) as stored:
            if stored["format"] > FORMAT:
                raise BearingflowError("The model was registered by a newer bearingflow. Upgrade.")
            facts = json.loads(stored["facts"].item())
            facts["recordings"] = [Known(*fields) for fields in facts["recordings"]]
            facts["clips"] = [
                Clip(
                    Known(*known), at, stored[f"clip{n}"], rpm, orders and FaultOrders(*orders), row
                )
                for n, (known, at, _, rpm, orders, row) in enumerate(facts["clips"])
            ]
            return cls(**facts, profiles=stored["profiles"])


def read_profiles(folder: Path) -> Floats:
    """Only the training spectra, from a registered model's folder."""
    with np.load(folder / FILE) as stored:
        check_format(stored["format"], FORMAT, "The model's hold-out set")
        return np.asarray(stored["profiles"])


def holdout_set_of(outcome: "Outcome") -> HoldoutSet:
    corpus, settings = outcome.corpus, outcome.settings
    source, target = outcome.segments.source.table, outcome.segments.target.table
    tested = _spans(target, "test")
    scored = tested or _spans(source, "validate")
    trained = _spans(source, "pretrain") | _spans(target, "adapt")
    known = {
        (e.path, e.digest): Known(
            path=e.path,
            channel=fold(e.columns.get("channel", "")),
            likeness=e.likeness,
            seconds=e.size / corpus.rate,
            label=fold(e.label),
            trained=trained.get((e.path, e.digest)),
            scored=(e.path, e.digest) in scored,
        )
        for e in corpus.entries
    }
    # Hashes give an order that adding a recording hardly disturbs.
    entries = {(e.path, e.digest): e for e in sorted(corpus.entries, key=lambda e: e.likeness)}
    held = [(entry, known[key], scored[key]) for key, entry in entries.items() if key in scored]
    taught = [(entry, trained[key]) for key, entry in entries.items() if key in trained]
    served = set((target if len(target) else source)["digest"])
    return HoldoutSet(
        rate=corpus.rate,
        label=fold(settings.data.label),
        side="target" if tested else "source",
        selection=settings.target if tested else settings.source,
        machines=sorted({machine(e.columns) for e in corpus.entries if e.digest in served}),
        recordings=list(known.values()),
        clips=list(_clips(corpus, held, outcome.finetuned.model.length)),
        profiles=np.array([drift.profile(_cut(corpus, *each)) for each in _varied(taught)]),
    )


def machine(columns: Mapping[str, str]) -> str:
    return fold(columns.get("machine", ""))


def _spans(windows: pd.DataFrame, role: str) -> dict[tuple[str, str], Span]:
    groups = windows[windows["role"] == role].groupby(["path", "digest"])
    spans = groups.agg({"start": "min", "stop": "max"})
    return {key: (start, stop) for key, start, stop in spans.itertuples()}


def _cut(corpus: Corpus, entry: Entry, span: Span) -> Floats:
    first, last = (round(seconds * corpus.rate) for seconds in span)
    return corpus.signals[entry.digest][first:last]


def _clips(corpus: Corpus, held: list[tuple[Entry, Known, Span]], length: int) -> Iterator[Clip]:
    """An equal share for each class, from the stretches' ends: the last that a split trains on."""
    classes = defaultdict(list)
    for stretch in held:
        classes[stretch[1].label].append(stretch)
    for stretches in classes.values():
        room = MOST_SAMPLES // len(classes)
        size = max(length, min(room, max(room // len(stretches), int(CLIP_SECONDS * corpus.rate))))
        for entry, known, span in stretches:
            samples = _cut(corpus, entry, span)[-size:].copy()
            start = span[1] - len(samples) / corpus.rate
            yield Clip(known, start, samples, entry.rpm, entry.orders, entry.columns)
            room -= len(samples)
            if (size := min(size, room)) < length:
                break


def _varied(taught: list[tuple[Entry, Span]]) -> list[tuple[Entry, Span]]:
    """Each machine and class in turn, so that a rare one is not crowded out."""
    turns: dict[tuple[str, str], int] = defaultdict(int)

    def turn(stretch: tuple[Entry, Span]) -> int:
        kind = machine(stretch[0].columns), stretch[0].label
        turns[kind] += 1
        return turns[kind]

    return sorted(taught, key=turn)[:MOST_PROFILES]
