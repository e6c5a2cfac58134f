"""What is stored with a model version, so that it can be compared when its data is long gone."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from bearingflow.bearings import FaultOrders
from bearingflow.data.corpus import Corpus, Entry
from bearingflow.data.selection import fold
from bearingflow.errors import BearingflowError
from bearingflow.files import check_format
from bearingflow.signals import drift
from bearingflow.signals.preprocessing import Floats

if TYPE_CHECKING:
    import pandas as pd

    from bearingflow.models.experiment.outcome import Outcome

FORMAT = 2
FILE = "holdout.npz"
FORMAT_1_FILE = "dossier.npz"
MOST_SAMPLES = 2**21  # 8 MB, unless one window for each class takes more
CLIP_SECONDS = 4  # a later model's window may be longer than this one's
MOST_PROFILES = 256

Span = tuple[float, float]


class Known(NamedTuple):
    """A recording of the project. `trained` is the stretch, in seconds, that shaped the model.

    `likeness` is a hash of its signal, and `scored` says that the headline score rests on it.
    """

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
    side: str
    rpm_range: tuple[float, float] | None


@dataclass(frozen=True, eq=False)
class HoldoutSet:
    """A model's task, the labels as they were, its held-out signal and its training spectra.

    `selections` has the selection of each side that gave clips, "target" or "source". `side` is the
    one that the model is meant for: the target, unless that has no labels. `machines` are those
    that it is meant for.
    """

    rate: float
    label: str
    side: str
    selections: Mapping[str, Mapping[str, list[Any]]]
    machines: Sequence[str]
    recordings: Sequence[Known]
    clips: Sequence[Clip]
    profiles: Floats

    def clips_of(self, side: str) -> list[Clip]:
        return [clip for clip in self.clips if clip.side == side]

    @cached_property
    def _index(self) -> dict[object, Known]:
        # Of two copies of a recording, the one in use comes last and wins.
        ordered = sorted(self.recordings, key=lambda known: bool(known.trained or known.scored))
        return {key: k for k in ordered for key in (k.likeness, (k.path, k.channel))}

    def find(self, recording: Known) -> Known | None:
        """Another set's recording, by its signal or else by its name and length.

        The signal's hash changes with the common rate, and when the file is exported again.
        """
        if same := self._index.get(recording.likeness):
            return same
        named = self._index.get((recording.path, recording.channel))
        return named if named and abs(named.seconds / recording.seconds - 1) < 0.01 else None

    def save(self, folder: Path) -> None:
        facts = {name: getattr(self, name) for name in self.__dataclass_fields__}
        facts["clips"] = [(known, start, None, *rest) for known, start, _, *rest in self.clips]
        arrays = {f"clip{number}": clip.samples for number, clip in enumerate(self.clips)}
        arrays["profiles"] = facts.pop("profiles")
        text = np.bytes_(json.dumps(facts, default=str))
        np.savez(folder / FILE, allow_pickle=False, format=FORMAT, facts=text, **arrays)

    @classmethod
    def load(cls, folder: Path) -> Self:
        """From a registered model's folder."""
        with _opened(folder) as stored:
            facts = json.loads(stored["facts"].item())
            if stored["format"] == 1:  # which holds the clips of one side
                facts["selections"] = {facts["side"]: facts.pop("selection")}
                facts["clips"] = [[*clip, facts["side"], None] for clip in facts["clips"]]
            facts["recordings"] = [Known(*fields) for fields in facts["recordings"]]
            facts["clips"] = [
                _stored_clip(fields, stored[f"clip{number}"])
                for number, fields in enumerate(facts["clips"])
            ]
            return cls(**facts, profiles=stored["profiles"])


def read_profiles(folder: Path) -> Floats:
    """Only the training spectra, from a registered model's folder."""
    with _opened(folder) as stored:
        return np.asarray(stored["profiles"])


@contextmanager
def _opened(folder: Path) -> Iterator[Any]:
    files = [folder / name for name in (FILE, FORMAT_1_FILE) if (folder / name).exists()]
    if not files:
        raise BearingflowError(f"The registered model has no {FILE}.")
    with np.load(files[0]) as stored:
        check_format(stored["format"], FORMAT, "The model's hold-out set")
        yield stored


def _stored_clip(fields: list[Any], samples: Floats) -> Clip:
    known, start, _, rpm, orders, columns, side, rpm_range = fields
    orders, rpm_range = orders and FaultOrders(*orders), rpm_range and tuple(rpm_range)
    return Clip(Known(*known), start, samples, rpm, orders, columns, side, rpm_range)


def holdout_set_of(outcome: "Outcome") -> HoldoutSet:
    corpus, settings = outcome.corpus, outcome.settings
    source, target = outcome.segments.source.table, outcome.segments.target.table
    trained = _spans(source, "pretrain") | _spans(target, "adapt")
    held = {"target": _spans(target, "test"), "source": _spans(source, "validate")}
    side = "target" if held["target"] else "source"
    sides = list(dict.fromkeys([side, "source"]))

    entries = {(entry.path, entry.digest): entry for entry in corpus.entries}
    known = {
        key: Known(
            path=entry.path,
            channel=fold(entry.channel or entry.columns.get("channel", "")),
            likeness=entry.likeness,
            seconds=entry.size / corpus.rate,
            label=fold(entry.label),
            trained=trained.get(key),
            scored=key in held[side],
        )
        for key, entry in entries.items()
    }
    # Hashes give an order that adding a recording hardly disturbs.
    entries = dict(sorted(entries.items(), key=lambda item: item[1].likeness))
    clips: list[Clip] = []
    for name in sides:
        spans = held[name]
        stretches = [(entry, known[k], spans[k]) for k, entry in entries.items() if k in spans]
        most = MOST_SAMPLES // len(sides)
        clips += _clips(corpus, stretches, name, most, outcome.finetuned.model.length)
    taught = [(entry, trained[key]) for key, entry in entries.items() if key in trained]
    served = set((target if len(target) else source)["digest"])
    return HoldoutSet(
        rate=corpus.rate,
        label=fold(settings.data.label),
        side=side,
        selections={name: getattr(settings, name) for name in sides},
        machines=sorted({machine(e.columns) for e in corpus.entries if e.digest in served}),
        recordings=list(known.values()),
        clips=clips,
        profiles=np.array([drift.profile(_cut(corpus, *each)) for each in _varied(taught)]),
    )


def machine(columns: Mapping[str, str]) -> str:
    return fold(columns.get("machine", ""))


def _spans(windows: "pd.DataFrame", role: str) -> dict[tuple[str, str], Span]:
    groups = windows[windows["role"] == role].groupby(["path", "digest"])
    spans = groups.agg({"start": "min", "stop": "max"})
    return {key: (start, stop) for key, start, stop in spans.itertuples()}


def _cut(corpus: Corpus, entry: Entry, span: Span) -> Floats:
    first, last = (round(seconds * corpus.rate) for seconds in span)
    return corpus.signals[entry.digest][first:last]


def _clips(
    corpus: Corpus, held: list[tuple[Entry, Known, Span]], side: str, most: int, window: int
) -> Iterator[Clip]:
    """About `most` samples, in equal shares for the classes.

    A clip is the end of its stretch, which a later split is the least likely to train on.
    """
    classes = defaultdict(list)
    for stretch in held:
        classes[stretch[1].label].append(stretch)
    for stretches in classes.values():
        room = most // len(classes)
        wanted = max(room // len(stretches), int(CLIP_SECONDS * corpus.rate))
        size = max(window, min(room, wanted))
        for entry, known, span in stretches:
            samples = _cut(corpus, entry, span)[-size:].copy()
            start = span[1] - len(samples) / corpus.rate
            yield Clip(
                known, start, samples, entry.rpm, entry.orders, entry.columns, side, entry.rpm_range
            )
            room -= len(samples)
            if (size := min(size, room)) < window:
                break


def _varied(taught: list[tuple[Entry, Span]]) -> list[tuple[Entry, Span]]:
    """Each machine and class in turn, so that a rare one is not crowded out."""
    turns: dict[tuple[str, str], int] = defaultdict(int)

    def turn(stretch: tuple[Entry, Span]) -> int:
        kind = machine(stretch[0].columns), stretch[0].label
        turns[kind] += 1
        return turns[kind]

    return sorted(taught, key=turn)[:MOST_PROFILES]
